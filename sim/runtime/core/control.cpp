// The simulator's side of <tilecheck/control.h>.
#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "sim/check/kernel_names.h"
#include "sim/events/tensors.h"
#include "sim/exec/schedule/last_blocks.h"
#include "sim/exec/undefined/memory_states.h"
#include "sim/runtime/core/entry.h"
#include "sim/runtime/core/error.h"
#include "tilecheck/control_abi.h"

using namespace tilecheck;
using namespace tilecheck::runtime;

namespace {

// `name` is the one that the program wrote.
void control_call(const char* name, CallBody body) {
  enter(name, Needs::nothing, Setup::by_program, [&](Device& device) {
    try {
      body(device);
    } catch (const std::invalid_argument& error) {
      refuse(CUDA_ERROR_INVALID_VALUE, Cause::wrong_call, error.what());
    }
  });
}

// An access in C's terms. It points into its source.
class RawAccess {
 public:
  explicit RawAccess(const check::Counterpart& access) : kernel_(check::demangled(access.kernel)) {
    for (const events::SourceLine& place : access.site.lines) {
      locations_.push_back({place.file.c_str(), place.line});
    }
    const auto [block, warp, lanes] = access.threads.value_or(check::Threads{});
    raw_ = {kernel_.c_str(),
            locations_.data(),
            locations_.size(),
            {block.x, block.y, block.z},
            warp,
            lanes};
  }
  explicit RawAccess(const std::optional<check::Counterpart>& access)
      : RawAccess(access ? *access : none) {
    exists_ = access.has_value();
  }
  RawAccess(const RawAccess&) = delete;
  RawAccess& operator=(const RawAccess&) = delete;

  [[nodiscard]] const TilecheckAccess* get() const { return exists_ ? &raw_ : nullptr; }

 private:
  static inline const check::Counterpart none{};

  std::string kernel_;
  std::vector<TilecheckLocation> locations_;
  TilecheckAccess raw_{};
  bool exists_ = true;
};

void show(const check::Finding& finding, std::string_view kind_name,
          TilecheckFindingVisitor visitor, void* user_data) {
  const check::Counterpart own{finding.kernel, finding.site, finding.threads};
  const RawAccess access(own);
  const RawAccess other(finding.other);
  const std::string kind(kind_name);
  const std::string severity(name_of(finding.severity));
  const events::Place place = finding.place.value_or(events::Place{});
  const TilecheckFinding raw{
      sizeof raw,   kind.c_str(), severity.c_str(),     finding.message.c_str(),
      access.get(), other.get(),  place.tensor.c_str(), place.offset,
      finding.count};
  visitor(&raw, user_data);
}

events::Tensor tensor_of(const TilecheckTensor& raw) {
  events::Tensor tensor{{address_of(raw.data), raw.bytes}, raw.name, raw.element_bytes};
  tensor.bounded = raw.bounded;
  tensor.read_only = raw.read_only;
  tensor.dimensions.resize(raw.rank);
  std::uint64_t packed_stride = 1;
  for (std::size_t i = raw.rank; i-- > 0;) {
    if (raw.extents[i] < 0 || (raw.strides != nullptr && raw.strides[i] < 0)) {
      throw std::invalid_argument(
          fmt::format("the tensor \"{}\" has a negative extent or stride", tensor.name));
    }
    const auto extent = static_cast<std::uint64_t>(raw.extents[i]);
    tensor.dimensions[i] = {extent, raw.strides != nullptr ? raw.strides[i] : packed_stride};
    packed_stride *= extent;
  }
  if (raw.bounded && raw.bytes == 0) tensor.bytes = tensor.span_of_elements().value_or(0);
  return tensor;
}

void require_allocated(const Machine& machine, const void* data, std::uint64_t bytes) {
  if (bytes != 0 && machine.memory.translate(address_of(data), bytes) == nullptr) {
    throw std::invalid_argument(fmt::format("no live allocation holds {} bytes {}", bytes,
                                            machine.memory.describe(address_of(data))));
  }
}

}  // namespace

void tilecheck_visit_findings(TilecheckFindingVisitor visitor, void* user_data) {
  std::vector<check::Finding> findings;
  std::vector<check::Obstacle> obstacles;
  control_call("findings", [&](Device& device) {
    findings = device.machine.reporter.findings();
    obstacles = device.machine.reporter.obstacles();
  });
  for (const check::Finding& finding : findings) {
    show(finding, name_of(finding.kind), visitor, user_data);
  }
  for (const check::Obstacle& obstacle : obstacles) {
    show({.message = obstacle.message, .kernel = obstacle.kernel, .site = obstacle.site},
         name_of(obstacle.cause), visitor, user_data);
  }
}

void tilecheck_clear_findings() {
  control_call("clear_findings", [](Device& device) {
    device.machine.reporter.clear_findings();
    device.machine.clear_trap();
    last_error() = CUDA_SUCCESS;
  });
}

void tilecheck_add_tensor(const TilecheckTensor* tensor) {
  control_call(tensor->bounded ? "bound_tensor" : "name_tensor",
               [&](Device& device) { device.machine.add_tensor(tensor_of(*tensor)); });
}

void tilecheck_forget_tensor(const void* data) {
  control_call("forget_tensor", [&](Device& device) {
    if (data == nullptr || device.machine.memory.remove_tensor(address_of(data))) return;
    throw std::invalid_argument("no tensor starts " +
                                device.machine.memory.describe(address_of(data)));
  });
}

void tilecheck_mark_undefined(const void* data, std::uint64_t bytes) {
  control_call("mark_undefined", [&](Device& device) {
    require_allocated(device.machine, data, bytes);
    exec::undefined::mark_unwritten(device.machine.memory, address_of(data), bytes);
  });
}

void tilecheck_watch(const void* data, std::uint64_t bytes) {
  control_call("watch", [&](Device& device) {
    require_allocated(device.machine, data, bytes);
    device.machine.watches.add({address_of(data), bytes});
  });
}

void tilecheck_visit_traffic(const char* name, const void* data, std::uint64_t bytes,
                             TilecheckTrafficVisitor visitor, void* user_data) {
  check::Traffic traffic;
  control_call("traffic", [&](Device& device) {
    const check::Watches& watches = device.machine.watches;
    traffic = name != nullptr ? watches.traffic(name)
                              : watches.traffic(events::ByteRange{address_of(data), bytes});
  });
  const RawAccess read(traffic.last_read);
  const RawAccess write(traffic.last_write);
  const TilecheckTraffic raw{sizeof raw, traffic.bytes_read, traffic.bytes_written, read.get(),
                             write.get()};
  visitor(&raw, user_data);
}

std::uint64_t tilecheck_launch_count() {
  std::uint64_t count = 0;
  control_call("launch_count", [&](Device& device) { count = device.machine.launch_count(); });
  return count;
}

std::uint64_t tilecheck_seed() {
  std::uint64_t seed = 0;
  control_call("seed", [&](Device& device) { seed = device.machine.settings.seed; });
  return seed;
}

void tilecheck_set_seed(std::uint64_t seed) {
  control_call("set_seed", [&](Device& device) { device.machine.settings.seed = seed; });
}

void tilecheck_require_determinism(bool required) {
  control_call("require_determinism",
               [&](Device& device) { device.machine.reporter.require_determinism(required); });
}

void tilecheck_set_sm_count(std::uint32_t count) {
  control_call("set_sm_count", [&](Device& device) { device.machine.set_sm_count(count); });
}

void tilecheck_run_only_last_blocks(std::uint64_t count) {
  control_call("run_only_last_blocks", [&](Device& device) {
    if (device.machine.tracer && count != 0) {
      unsupported("leaving out blocks while profiling or recording");
    }
    exec::run_only_last_blocks(count);
  });
}
