// Says who waits for what in a cluster where no warp can run.
#pragma once

namespace tilecheck::exec {

class Cluster;

// Traps.
[[noreturn]] void report_deadlock(Cluster& cluster);

}  // namespace tilecheck::exec
