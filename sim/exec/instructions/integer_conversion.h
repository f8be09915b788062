// The stages of cvt that involve only integers.
#pragma once

#include "sim/exec/instructions/operation.h"

namespace tilecheck::exec {

template <class Visit>
void visit_any_integer(ptx::Type type, Visit visit) {
  visit_integer<U8, S8, U16, S16, U32, S32, U64, S64>(type, visit);
}

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): extends the sign
}

void then_extend_to_64(Pipeline& value, ptx::Type from);
// Takes .sat.
void then_convert_integer(Decoder& d, Pipeline& value, ptx::Type to, ptx::Type from);
void decode_packing_conversion(Decoder& d);

}  // namespace tilecheck::exec
