// Looks for a case that fails, and makes it small.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "properties/library/trial.h"

namespace tilecheck::properties {

struct Plan {
  std::vector<Choices> first;  // saved cases
  std::uint64_t seed = 0;
  int cases = 0;
  int discards_per_case = 0;
  bool shrinks = true;
  bool explains = true;
};

struct Outcome {
  Verdict verdict;  // of the smallest failure, explained; or of the whole search
  int cases = 0;    // that were tried
  int shrinks = 0;
};

Outcome search(const Judge& judge, const Plan& plan);

}  // namespace tilecheck::properties
