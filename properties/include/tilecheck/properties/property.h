// The ready properties. Part of <tilecheck/properties.h>.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tilecheck::properties {

class Trial;

// Under every property, a finding, a CUDA error or a write outside the outputs is a failure too.
struct Property {
  std::string name;
  bool needs_simulator = false;
  std::function<void(Trial&)> test;
};

Property matches_reference();
Property writes_every_output_and_nothing_else();
// Padding, elements that are not in use, and which sentinel is used, change nothing.
Property ignores_padding();
Property never_reads_skipped_rows();  // needs the simulator
Property takes_an_empty_batch();
Property repeats_exactly();
// The same bits under other schedules and SM counts, and no sum that depends on its order.
Property is_deterministic();  // needs the simulator
// Within tolerance, whatever was drawn under that name: a split count, or a choice of kernel.
Property agrees_across(const std::string& name);
Property rows_ignore_their_batch();
// Within tolerance, since another layout may take another path through the kernel.
Property ignores_layout();
Property ignores_workspace();
Property stays_within_traffic_budget();  // needs the simulator
// Case::verify returns true.
Property verifies();

struct Options {
  int cases = 100;  // RC_PARAMS="max_success=N" overrides it
  // False for a kernel whose sums may be in any order. Runs are then compared within tolerance, and
  // the battery skips the properties that ask for the same bits.
  bool same_bits = true;
  std::vector<std::uint32_t> sm_counts{2, 7};  // that is_deterministic tries
  double seconds = 10;                         // on a GPU, a case that takes longer has hung
};

}  // namespace tilecheck::properties
