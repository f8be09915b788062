// Which bytes a cluster touches while it is probed, and whether they change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/events/observer.h"

namespace tilecheck::exec {

class Cluster;
class Warp;

struct Location {
  std::string_view bytes;  // where they live
  events::Space space = events::Space::global;
  std::uint64_t address = 0;
  std::string first_seen{bytes};
  bool changed = false;

  // Looks again.
  bool has_changed() { return changed |= bytes != first_seen; }
};

// Shared by a launch's clusters, since one may change what another reads.
using Locations = std::map<std::pair<const char*, std::size_t>, Location>;

// Stands between the cluster's warps and their observers for as long as it lives.
class AccessSpy {
 public:
  struct Read {
    events::SiteId site = 0;
    events::LaneMask lanes = 0;
    Location* location = nullptr;  // of its first lane
  };

  AccessSpy(Cluster& cluster, Locations& locations);
  AccessSpy(const AccessSpy&) = delete;
  AccessSpy& operator=(const AccessSpy&) = delete;
  ~AccessSpy();

  std::map<events::SiteId, std::set<Location*>> touched;
  std::size_t touched_count = 0;
  std::vector<Read> strong_reads;  // since its user last cleared it

 private:
  class Forwarder;
  void note(const Warp& warp, const events::Access& access);

  Cluster& cluster_;
  Locations& locations_;
  std::vector<std::unique_ptr<Forwarder>> forwarders_;
};

}  // namespace tilecheck::exec
