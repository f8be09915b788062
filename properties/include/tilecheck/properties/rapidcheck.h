// Lets a description use any of RapidCheck's generators.
#pragma once

#include <rapidcheck.h>

#include <string>

#include "case.h"

namespace tilecheck::properties {

// It shrinks by RapidCheck's size.
template <class Value>
Value draw(Case& c, const std::string& name, const rc::Gen<Value>& generator) {
  const auto size = static_cast<int>(c.number(name, 0, rc::kNominalSize));
  const rc::Random random(c.number(name + "_seed", 0, 999'999));
  Value value = generator(random, size).value();
  c.label(name, rc::toString(value));
  return value;
}

}  // namespace tilecheck::properties
