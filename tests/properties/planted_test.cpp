// Each planted fault is found by the property that is meant for it, and shrinks to almost nothing.
// The mended operator passes them all. This runs on a GPU too.
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>
#include <tilecheck/control.h>
#include <tilecheck/properties.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <utility>

#include "tests/properties/gather.h"

namespace tilecheck::properties {
namespace {

using planted::Fault;
using testing::HasSubstr;

Description gather_with(Fault fault) {
  return [fault](Case& c) {
    const Size t = c.batch("T", {.min = 1, .max = 12, .tile = 4});
    const Size k = c.size("K", {.min = 1, .max = 6});
    const Size h = c.size("H", {.min = 1, .max = 200, .tile = planted::tile});
    const Size e = c.size("E", {.min = 1, .max = 40});
    const Tensor pos = c.routing("pos", {t, k}, e);
    const Tensor weights = c.input("weights", Type::f32, {t, k}, {.masked_by = pos});
    const Tensor x =
        c.input("x", Type::f32, {e, h},
                {.strides = Strides::padded_rows,
                 .alignment = 4,
                 .far_rows = fault == Fault::none || fault == Fault::indexes_in_32_bits,
                 .gathered_by = pos,
                 .read_budget = 4 * t * k * h});
    const Tensor out = c.output("out", Type::f32, {t, h}, {.tolerance = {.atol = 1e-4}});
    const Tensor workspace = c.workspace("workspace", 4 * t * h);
    c.launch = [=] {
      planted::gather({pos.data<int>(), weights.data<float>(), x.data<float>(), x.stride(),
                       out.data<float>(), workspace.data<float>(), int(t), int(k), int(h), fault});
    };
    c.reference = [=] {
      for (int i = 0; i < t * h; ++i) {
        double sum = 0;
        for (int slot = 0; slot < k; ++slot) {
          const double row = pos(i / h, slot);
          if (row >= 0) sum += weights(i / h, slot) * x(row, i % h);
        }
        out.set({i / h, i % h}, sum);
      }
    };
    c.verify = [=] { return t == 0 || std::abs(out(0, 0)) <= 16.0 * k; };
  };
}

TILECHECK_BATTERY(Mended, gather_with(Fault::none), .cases = 15);

struct Planted {
  const char* name;
  Fault fault;
  Property (*property)();
  const char* on_simulator;  // what the failure says
  const char* on_gpu;        // null where a GPU may hide it, or never return
  int tokens = 1;            // the most that is left after shrinking
  int topk = 1;
  int hidden = 1;
};

const Planted faults[] = {
    {"Sentinel", Fault::forgets_the_sentinel, matches_reference, "looks like -1", "out[0, 0] is"},
    {"PastTail", Fault::passes_the_tail, matches_reference, "out-of-bounds", "in a guard band"},
    {"DroppedTail", Fault::drops_the_tail, writes_every_output_and_nothing_else,
     "out[0, 64] was never written", "out[0, 64] was never written", 1, 1, 65},
    {"Stride", Fault::ignores_the_stride, ignores_layout, "strides [", "strides [", 2, 2},
    {"Overflow", Fault::indexes_in_32_bits, matches_reference, "32-bit wrap", "strides [", 2, 2},
    {"EmptyGrid", Fault::launches_an_empty_grid, takes_an_empty_batch, "invalid-launch", "T = 0"},
    {"Barrier", Fault::lacks_a_barrier, matches_reference, "error: race", nullptr},
    {"Workspace", Fault::trusts_the_workspace, ignores_workspace, "uninitialized",
     "a workspace of NaNs"},
    {"Batch", Fault::sums_backwards_in_large_batches, rows_ignore_their_batch, "of the batch alone",
     "of the batch alone", 3, 6, 8},
    {"Atomics", Fault::sums_by_atomics, is_deterministic, "error: order-dependent", nullptr, 1, 3},
    {"SkippedRow", Fault::reads_row_zero_for_a_sentinel, never_reads_skipped_rows,
     "no slot names rows 0 to 0 of x", nullptr},
    {"Padding", Fault::multiplies_a_sentinel_by_zero, ignores_padding, "uninitialized",
     "other values in padding"},
    {"Traffic", Fault::reads_twice, stays_within_traffic_budget,
     "read 8 bytes of x, and its budget is 4", nullptr},
    {"Duplicates", Fault::skips_duplicates, matches_reference, "last written\n      by block (0,",
     "and should be", 1, 2},
    {"Input", Fault::overwrites_its_input, matches_reference, "read-only", "was overwritten"},
    {"Hang", Fault::hangs_on_the_third_token, matches_reference, "deadlock", nullptr, 3},
    {"Trap", Fault::traps_on_the_third_token, matches_reference, "assertion", "launch failed", 3},
};

using PlantedFault = testing::TestWithParam<Planted>;

TEST_P(PlantedFault, IsFoundAndShrinks) {
  const Planted& planted = GetParam();
  const char* const words = control::is_simulated() ? planted.on_simulator : planted.on_gpu;
  if (words == nullptr) GTEST_SKIP() << "it needs the simulator";
  const Result result = evaluate(gather_with(planted.fault), planted.property(), {.seconds = 1});
  if (std::getenv("SHOW_FAILURES") != nullptr) std::puts(result.message.c_str());
  ASSERT_EQ(result.status, Result::Status::failed) << result.message;
  EXPECT_THAT(result.message, HasSubstr(words));
  EXPECT_LE(result.smallest.at("T"), planted.tokens) << result.message;
  EXPECT_LE(result.smallest.at("K"), planted.topk) << result.message;
  EXPECT_LE(result.smallest.at("H"), planted.hidden) << result.message;
}

INSTANTIATE_TEST_SUITE_P(, PlantedFault, testing::ValuesIn(faults),
                         [](const auto& test) { return test.param.name; });

// It draws so little that a GPU meets the fault only a few times.
void expect_recovery(Fault fault, const char* words) {
  const auto describe = [fault](Case& c) {
    const Size t = c.size("T", {.min = 1, .max = 12});
    const Tensor out = c.output("out", Type::f32, {t});
    const Tensor workspace = c.workspace("workspace", 4 * t);
    c.launch = [=] {
      cudaMemset(workspace.data(), 0, 4 * t);
      planted::gather({workspace.data<int>(), nullptr, nullptr, 0, out.data<float>(),
                       workspace.data<float>(), int(t), 0, 1, fault});
    };
    c.reference = [] {};
  };
  const Result result = evaluate(describe, matches_reference(), {.seconds = 1});
  if (std::getenv("SHOW_FAILURES") != nullptr) std::puts(result.message.c_str());
  ASSERT_THAT(result.message, HasSubstr(words));
  EXPECT_EQ(result.smallest.at("T"), 3);
}

TEST(Recovery, FromAStickyError) {
  expect_recovery(Fault::traps_on_the_third_token,
                  control::is_simulated() ? "assertion" : "launch failed");
}

// A kernel that never ends could leave a GPU unusable, so there it only outlasts its second.
TEST(Recovery, FromAHang) {
  if (control::is_simulated()) return expect_recovery(Fault::hangs_on_the_third_token, "deadlock");
  expect_recovery(Fault::stalls_on_the_third_token, "it hung");
}

// For test_failures.py, which counts the processes that run cases.
void note_the_process(Case& c) {
  std::ofstream("processes", std::ios::app) << getpid() << '\n';
  gather_with(Fault::none)(c);
  c.verify = nullptr;
}
TILECHECK_BATTERY(DISABLED_Noted, note_the_process, .cases = 2);

// For test_failures.py, which counts how often `tilecheck mutate` runs each.
TEST(Parts, DISABLED_TwoKernels) {
  for (const Fault fault : {Fault::none, Fault::sums_by_atomics}) {
    const auto describe = [fault, is_first = std::make_shared<bool>(true)](Case& c) {
      if (std::exchange(*is_first, false)) {
        std::puts(fault == Fault::none ? "launching gather_kernel" : "launching gather_by_atomics");
        std::fflush(stdout);
      }
      gather_with(fault)(c);
    };
    check(describe, matches_reference(), {.cases = 5});
  }
}

// test_failures.py runs these two, which fail.
TEST(Faulty, DISABLED_SkipsDuplicates) {
  check(gather_with(std::getenv("MENDED") != nullptr ? Fault::none : Fault::skips_duplicates),
        matches_reference());
}

TEST(Faulty, DISABLED_CrashesOrHangsOnTheHost) {
  const auto describe = [](Case& c) {
    gather_with(Fault::none)(c);
    if (c.number("trouble", 0, 3) < 2) return;
    c.launch = [] { std::getenv("HANG") != nullptr ? void(pause()) : std::abort(); };
  };
  check(describe, matches_reference(), {.seconds = 0.5});
}

}  // namespace
}  // namespace tilecheck::properties
