// How a block meets the others of its cluster, and a kernel the one before it.
#pragma once

namespace tilecheck::kernels::ptx {

// Like __syncthreads(), for every thread of the cluster.
__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive;\n\tbarrier.cluster.wait;" ::: "memory");
}

// Lets a next kernel that was launched with `starts_early` begin while this one runs.
__device__ inline void let_next_kernel_start() {
  asm volatile("griddepcontrol.launch_dependents;");
}

// Waits until the previous kernel has ended and its writes are visible.
__device__ inline void wait_for_previous_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

}  // namespace tilecheck::kernels::ptx
