// Says who waits for what in a cluster that hangs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

class Cluster;
struct Location;

// Lanes that go round a loop, and what they poll there, if anything.
struct Spin {
  SiteId site = 0;
  LaneMask lanes = 0;
  const Location* location = nullptr;
  std::optional<std::uint32_t> mbarrier{};  // its offset in the warp's shared memory
};
using Spins = std::map<const Warp*, std::vector<Spin>>;

struct Hang {
  std::string verdict = "no warp can go on";
  std::string advice{};  // follows what spinning lanes do
  bool is_certain = true;
};

// Adds a fault for each place where the cluster's lanes wait, and stops the cluster.
void report_hang(Cluster& cluster, const Spins& spins = {}, const Hang& hang = {});

}  // namespace tilecheck::exec
