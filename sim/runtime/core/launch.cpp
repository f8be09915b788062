#include "sim/runtime/core/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "sim/runtime/core/resources.h"

namespace tilecheck::runtime {
namespace {

using events::Dim3;

std::string text_of(const Dim3& size) { return fmt::format("{}x{}x{}", size.x, size.y, size.z); }

bool exceeds(const Dim3& size, const ptx::Extent& limit) {
  return size.x > limit[0] || size.y > limit[1] || size.z > limit[2];
}

bool is_empty(const Dim3& size) { return size.x == 0 || size.y == 0 || size.z == 0; }

// Applies a GPU's rules to a launch, and fills in what follows from the kernel.
class LaunchChecker {
 public:
  LaunchChecker(const devices::Profile& device, const Function& function, Launch& launch)
      : device_(device),
        kernel_(function.kernel()),
        resources_(device, function),
        launch_(launch),
        shape_(launch.shape) {}

  void check_sizes() const {
    const devices::Limits& limits = device_.limits;
    const ptx::Function& syntax = kernel_.syntax();
    const std::string block = text_of(shape_.block);
    if (is_empty(shape_.grid)) reject("the grid is empty: " + text_of(shape_.grid));
    if (is_empty(shape_.block)) reject("the block is empty: " + block);
    if (exceeds(shape_.grid, limits.grid_dim)) {
      reject(fmt::format("the grid is {}, and the device allows {}", text_of(shape_.grid),
                         text_of(dim3_of(limits.grid_dim))));
    }
    if (exceeds(shape_.block, limits.block_dim) ||
        shape_.block.count() > limits.threads_per_block) {
      reject(fmt::format("the block is {}, and the device allows {} threads within {}", block,
                         limits.threads_per_block, text_of(dim3_of(limits.block_dim))));
    }
    if (syntax.max_threads && shape_.block.count() > dim3_of(*syntax.max_threads).count()) {
      reject(fmt::format("the block is {}, and the kernel's launch bounds allow {} threads", block,
                         dim3_of(*syntax.max_threads).count()));
    }
    if (syntax.required_threads && shape_.block != dim3_of(*syntax.required_threads)) {
      reject(fmt::format("the block is {}, and the kernel requires {}", block,
                         text_of(dim3_of(*syntax.required_threads))));
    }
    if (shape_.dynamic_shared_bytes > resources_.max_dynamic_shared_bytes()) {
      const std::uint32_t most = device_.shared.bytes_per_block_opt_in;
      reject(
          fmt::format("{} bytes of dynamic shared memory, and the kernel is allowed {}; "
                      "cudaFuncAttributeMaxDynamicSharedMemorySize can raise that to {}",
                      shape_.dynamic_shared_bytes, resources_.max_dynamic_shared_bytes(),
                      most - std::min(most, kernel_.static_shared_bytes())));
    }
  }

  void settle_cluster() {
    if (kernel_.syntax().blocks_are_clusters)
      unsupported("a grid counted in clusters (__block_size__)");
    if (const std::optional<Dim3> required = resources_.required_cluster()) {
      if (launch_.explicit_cluster && shape_.cluster != *required) {
        reject_cluster("the kernel requires " + text_of(*required));
      }
      shape_.cluster = *required;
      launch_.explicit_cluster = true;
    }
    if (kernel_.syntax().explicit_cluster && !launch_.explicit_cluster) {
      reject("the kernel must be given a cluster size", CUDA_ERROR_INVALID_CLUSTER_SIZE);
    }
    const Dim3& cluster = shape_.cluster;
    const Dim3& grid = shape_.grid;
    if (is_empty(cluster) || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
        grid.z % cluster.z != 0) {
      reject_cluster("does not divide the grid, " + text_of(grid));
    }
    if (cluster.count() > resources_.max_cluster_blocks()) {
      reject_cluster(
          fmt::format("the kernel is allowed {} blocks", resources_.max_cluster_blocks()));
    }
  }

  void settle_residency() {
    resources_.assume_registers_if_harmless(shape_);
    const std::uint32_t threads = shape_.block.count();
    shape_.sm_count = device_.sm_count();
    shape_.blocks_per_sm = resources_.blocks_per_sm(threads, shape_.dynamic_shared_bytes);
    if (shape_.blocks_per_sm == 0) {
      reject(fmt::format("a block of {} threads with {} registers each and {} bytes of shared "
                         "memory does not fit an SM",
                         threads, resources_.registers(),
                         kernel_.static_shared_bytes() + shape_.dynamic_shared_bytes),
             CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    }
    const std::uint64_t resident = resources_.resident_blocks(shape_);
    if (resident == 0) reject_cluster("no group of SMs on this device holds it");
    if (launch_.cooperative && shape_.grid.count() > resident) {
      reject(fmt::format("a cooperative grid of {} blocks, and the device holds {} at once",
                         shape_.grid.count(), resident),
             CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    }
  }

  void copy_arguments(void** arguments, void** extra) {
    if (arguments != nullptr && extra != nullptr) reject("the arguments are given in both ways");
    launch_.parameters.assign(kernel_.parameter_bytes(), {});
    if (launch_.parameters.empty()) return;
    if (extra != nullptr) return copy_packed_arguments(extra);
    const std::vector<exec::Parameter>& parameters = kernel_.parameters();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const void* argument = arguments != nullptr ? arguments[i] : nullptr;
      if (argument == nullptr) reject(fmt::format("argument {} is missing", i + 1));
      std::memcpy(launch_.parameters.data() + parameters[i].offset, argument, parameters[i].bytes);
    }
  }

 private:
  void copy_packed_arguments(void** extra) {
    const void* buffer = nullptr;
    const std::size_t* bytes = nullptr;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
        buffer = extra[1];
      } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
        bytes = static_cast<const std::size_t*>(extra[1]);
      } else {
        reject("`extra` has an unknown key");
      }
    }
    const std::size_t given = buffer != nullptr && bytes != nullptr ? *bytes : 0;
    const exec::Parameter& last = kernel_.parameters().back();
    const std::size_t needed = last.offset + last.bytes;
    if (given < needed) {
      reject(fmt::format("{} bytes of arguments, and the kernel takes {}", given, needed));
    }
    std::memcpy(launch_.parameters.data(), buffer, needed);
  }

  [[noreturn]] void reject(std::string why, CUresult status = CUDA_ERROR_INVALID_VALUE) const {
    fail(status, check::Kind::invalid_launch, std::move(why), kernel_.syntax().name);
  }
  [[noreturn]] void reject_cluster(const std::string& why) const {
    reject(fmt::format("the cluster is {}, and {}", text_of(shape_.cluster), why),
           CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }

  const devices::Profile& device_;
  exec::Kernel& kernel_;
  Resources resources_;
  Launch& launch_;
  events::LaunchShape& shape_;
};

void apply(const Machine& machine, const CUlaunchAttribute& attribute, Launch& launch) {
  const CUlaunchAttributeValue& value = attribute.value;
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
      launch.cooperative = value.cooperative != 0;
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      launch.shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      launch.explicit_cluster = launch.shape.cluster != Dim3{0, 0, 0};
      if (!launch.explicit_cluster) launch.shape.cluster = {};
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      launch.programmatic = value.programmaticStreamSerializationAllowed != 0;
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
      launch.events.push_back(value.programmaticEvent.event);
      break;
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
      launch.events.push_back(value.launchCompletionEvent.event);
      break;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
      launch.window = read_policy_window(machine, value.accessPolicyWindow);
      break;
    // Hints, which a device is free to ignore.
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      break;
    default:
      unsupported(fmt::format("launch attribute {}", static_cast<int>(attribute.id)));
  }
}

}  // namespace

events::PolicyWindow read_policy_window(const Machine& machine,
                                        const CUaccessPolicyWindow& window) {
  if (window.num_bytes == 0) return {};
  require(window.num_bytes <= machine.profile.l2.max_policy_window_bytes && window.hitRatio >= 0 &&
          window.hitRatio <= 1);
  const auto eviction_of = [](CUaccessProperty property) {
    if (property == CU_ACCESS_PROPERTY_PERSISTING) return events::Eviction::last;
    return property == CU_ACCESS_PROPERTY_STREAMING ? events::Eviction::first
                                                    : events::Eviction::normal;
  };
  return {.base = reinterpret_cast<std::uint64_t>(window.base_ptr),
          .bytes = window.num_bytes,
          .hit_ratio = window.hitRatio,
          .hit = eviction_of(window.hitProp),
          .miss = eviction_of(window.missProp)};
}

Launch read_launch_config(const Machine& machine, const CUlaunchConfig& config) {
  require(config.numAttrs == 0 || config.attrs != nullptr);
  Launch launch;
  launch.shape.grid = {config.gridDimX, config.gridDimY, config.gridDimZ};
  launch.shape.block = {config.blockDimX, config.blockDimY, config.blockDimZ};
  launch.shape.dynamic_shared_bytes = config.sharedMemBytes;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    apply(machine, attribute, launch);
  }
  return launch;
}

void complete_launch(const Machine& machine, const Libraries& libraries, Launch& launch,
                     void** arguments, void** extra) {
  if (!libraries.is_function(launch.function)) {
    fail(CUDA_ERROR_INVALID_HANDLE, check::Kind::invalid_launch,
         "the function is not a kernel, or its module has been unloaded");
  }
  LaunchChecker checker(machine.profile, libraries[launch.function], launch);
  checker.check_sizes();
  checker.settle_cluster();
  checker.settle_residency();
  checker.copy_arguments(arguments, extra);
}

}  // namespace tilecheck::runtime
