#include "sim/runtime/core/tracer.h"

#include <utility>

#include "sim/exec/decode/program.h"
#include "sim/runtime/core/libraries.h"
#include "sim/stream/channel.h"
#include "sim/stream/launch_recorder.h"

namespace tilecheck::runtime {

struct Tracer::Output {
  explicit Output(std::string folder) : sender(std::move(folder)) {}

  stream::Sender sender;
  stream::LaunchRecorder recorder{sender};
};

Tracer::Tracer(std::string folder) : output_(std::make_unique<Output>(std::move(folder))) {}

Tracer::~Tracer() = default;

void Tracer::note(Event kind, std::uint64_t address, std::uint64_t bytes, std::string name) {
  output_->sender.on_host_event({kind, address, bytes, std::move(name)});
}

void Tracer::prepare(const Function& function, const events::PolicyWindow& window) {
  if (!function.record) {
    constexpr std::uint32_t most_registers = 255;
    exec::Kernel& kernel = function.kernel();
    kernel.announce_stretches();
    function.record = std::make_shared<const stream::KernelRecord>(stream::KernelRecord{
        .name = kernel.syntax().name,
        .sites = kernel.program().sites,
        .code = kernel.program().code,
        .static_shared_bytes = kernel.static_shared_bytes(),
        .registers = function.library->registers(function.name, /*compile=*/false)
                         .value_or(most_registers)});
  }
  next_ = {.kernel = function.record, .shape = {}, .window = window};
  if (function.carve_out_percent >= 0) next_.carve_out_percent = function.carve_out_percent;
}

void Tracer::name_tensors(const events::TensorTable& table) {
  std::map<std::uint64_t, stream::HostEvent> names;
  for (const auto& [base, allocation] : table.allocations()) {
    if (!allocation.name.empty()) {
      names[base] = {Event::tensor, base, allocation.bytes, allocation.name};
    }
    for (const events::Tensor& tensor : allocation.tensors) {
      if (tensor.name.empty()) continue;
      names[tensor.base] = {Event::tensor, tensor.base, tensor.bytes, tensor.name};
    }
  }
  for (const auto& old : names_) {
    if (!names.contains(old.first)) note(Event::tensor, old.first);
  }
  for (const auto& [base, event] : names) {
    const auto old = names_.find(base);
    if (old == names_.end() || old->second != event) output_->sender.on_host_event(event);
  }
  names_ = std::move(names);
}

events::LaunchObserver& Tracer::open(const events::LaunchShape& shape, std::uint64_t number,
                                     std::uint64_t stream) {
  next_.shape = shape;
  next_.number = number;
  next_.stream = stream;
  output_->recorder.open(next_);
  return output_->recorder;
}

void Tracer::close(bool complete) {
  output_->recorder.close(complete ? stream::LaunchEnd::complete : stream::LaunchEnd::stopped);
}

}  // namespace tilecheck::runtime
