// Says who waits for what in a cluster where each warp is blocked, or spins on an mbarrier.
#pragma once

namespace tilecheck::exec {

class Cluster;

// Traps.
[[noreturn]] void report_deadlock(Cluster& cluster);

}  // namespace tilecheck::exec
