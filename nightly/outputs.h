// A program's launches on a GPU, beside those on the simulator.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nightly/launches.h"
#include "nightly/night.h"

namespace tilecheck::nightly {

struct Incident {
  LaunchName launch;
  std::string text;
};

// Each incident is the first of its kind, in the GPU's order.
struct OutputComparison {
  LaunchCounts counts;
  std::optional<Incident> blamed;      // the same inputs, another result, and nothing to excuse it
  std::optional<Incident> excused;     // another result, to which the launch has a right
  std::optional<Incident> unrepeated;  // the program did not give both targets the same work
  std::optional<Incident> uncompared;  // it is neither the same nor different
  std::optional<Incident> gpu_fault;   // it ended with an error there, or never
  std::vector<Incident> differences;   // of the first three kinds: the first in each section
  std::set<std::string> unseen_kernels;  // of which no launch was compared in full
};

// `used_a_library`: the simulator's results for cuBLAS are not a GPU's bits.
OutputComparison compare_outputs(const std::vector<Section>& gpu,
                                 const std::vector<Section>& simulated, bool used_a_library);

// From a mangled name, without namespaces, template arguments or parameters.
std::string plain_kernel_name(const std::string& symbol);

}  // namespace tilecheck::nightly
