// Property tests for CUDA kernels, on the simulator or on a GPU. docs/properties.md is the manual.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>

#include "properties/case.h"
#include "properties/property.h"
#include "properties/tensor.h"
#include "properties/tile_map.h"

namespace tilecheck::properties {

// Passes, fails or skips the running test. A failure is shrunk and saved, and saved ones go first.
void check(const Description& describe, const Property& property, const Options& options = {},
           const char* file = __builtin_FILE(), int line = __builtin_LINE());

struct Result {
  enum class Status : std::uint8_t {
    passed,
    failed,
    skipped,       // it needs the simulator
    inapplicable,  // the description has nothing that it could test, such as no workspace
    invalid,       // the description cannot be used, or launched no kernel
  };

  Status status = Status::passed;
  std::string message{};
  std::map<std::string, std::int64_t> smallest{};  // what the smallest failing case drew
};

// The same search, inside a test, for one that expects a failure. No file is read or written.
Result evaluate(const Description& describe, const Property& property, const Options& options = {});

// Adds a test for each ready property but agrees_across. One that is inapplicable is
// skipped.
bool add_battery(const char* suite, const Description& describe, const Options& options,
                 const char* file, int line);

}  // namespace tilecheck::properties

// TILECHECK_BATTERY(Softmax, describe_softmax); or, with Options, (..., .cases = 30).
#define TILECHECK_BATTERY(suite, describe, ...)                  \
  [[maybe_unused]] static const bool tilecheck_battery_##suite = \
      ::tilecheck::properties::add_battery(#suite, describe, {__VA_ARGS__}, __FILE__, __LINE__)
