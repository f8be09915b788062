#include "sim/runtime/core/performer.h"

#include <map>

#include "sim/runtime/core/entry.h"

namespace tilecheck::runtime {
namespace {

thread_local bool in_host_function = false;

class Performer {
 public:
  Performer(Device& device, std::uint64_t stream, OrderPoint& point)
      : device_(device), machine_(device.machine), stream_(stream), point_(point) {}

  void operator()(const Launch& launch) const {
    if (!device_.libraries.is_function(launch.function)) {
      fail(CUDA_ERROR_INVALID_HANDLE, check::Kind::use_after_free,
           "the graph launches a kernel whose module has been unloaded");
    }
    exec::LaunchConfig config;
    config.shape = launch.shape;
    config.parameters = launch.parameters;
    config.explicit_cluster = launch.explicit_cluster;
    config.cooperative = launch.cooperative;
    config.step_limit = machine_.settings.step_limit;
    config.other_streams_may_overlap = device_.streams.any_may_overlap(stream_);
    config.stack_bytes = device_.options.limits[CU_LIMIT_STACK_SIZE];
    config.heap_bytes = device_.options.limits[CU_LIMIT_MALLOC_HEAP_SIZE];

    TimelineClock at_start = launch.programmatic ? point_.at_programmatic_launch : point_.at_launch;
    join(at_start, machine_.timelines.over());
    events::WorkOrder order = place();
    order.overlaps_predecessor = at_start != order.after;
    order.after = std::move(at_start);
    if (machine_.tracer) {
      machine_.tracer->prepare(device_.libraries[launch.function],
                               launch.window.value_or(events::PolicyWindow{}));
      machine_.tracer->name_tensors(machine_.memory.tensors());
    }
    const bool triggered_early =
        machine_.run(device_.libraries[launch.function].kernel(), config, stream_, order);
    point_.at_programmatic_launch = triggered_early ? order.after : order.after_wait;
  }

  // CUDA gives the start of a host function the effect of a wait by the host.
  void operator()(const HostCall& call) const {
    point_ = point_.complete();
    machine_.timelines.learn(point_.ended);
    machine_.flush_output();
    in_host_function = true;
    call.run();
    in_host_function = false;
  }

  void operator()(const Subgraph& subgraph) const {
    const OrderPoint start = point_.complete();
    std::map<const Node*, OrderPoint> ends;
    for (const Node* node : subgraph.graph->in_order()) {
      OrderPoint point = start;
      for (CUgraphNode dependency : node->dependencies) {
        const OrderPoint& end = ends.at(&subgraph.graph->nodes().at(dependency));
        point.follow(node->edge_data.contains(dependency) ? end.triggered() : end.complete());
      }
      if (node->enabled) perform(device_, stream_, node->work, point);
      join(point_.ended, point.ended);
      ends.emplace(node, std::move(point));
    }
    point_ = point_.complete();
  }

  void operator()(const RecordEvent& record) const {
    Event& event = device_.streams.events[record.event];
    event.time = std::chrono::steady_clock::now();
    event.captured = {};
    event.point = record.programmatic ? point_.triggered() : point_.complete();
  }
  void operator()(const WaitForEvent& wait) const {
    if (!device_.streams.events.contains(wait.event)) return;
    point_.follow(device_.streams.events[wait.event].point);
  }

  void operator()(const Copy& copy) const {
    const events::WorkOrder order = place();
    perform(machine_, copy);
    note(order, copy.from, copy.size, {});
    note(order, copy.to, copy.size, {.writes = true, .staged = copy.staged});
  }
  void operator()(const Fill& fill) const {
    const events::WorkOrder order = place();
    perform(machine_, fill);
    note(order, fill.to, fill.size, {.writes = true});
  }
  void operator()(const LibraryCall& call) const { call.run(machine_, place()); }

  // It counts as a write, which a stream that uses the memory too soon then races with.
  void operator()(const Allocate& work) const {
    device_.allocations.hand_out(work.allocation);
    note(place(), {work.allocation->address}, {work.allocation->bytes}, {.writes = true});
  }
  void operator()(const Free& work) const {
    device_.allocations.free_device(work.address, place());
  }
  void operator()(const Nothing& /*work*/) const {}

 private:
  [[nodiscard]] events::WorkOrder place() const {
    events::WorkOrder order = machine_.timelines.place(point_.ended);
    point_ = point_.complete();
    return order;
  }

  void note(const events::WorkOrder& order, const BoxPlace& place, const BoxSize& size,
            events::Transfer transfer) const {
    if (size.empty() || region_holding(machine_, place.address) == nullptr) return;
    transfer.call = current_call();
    transfer.row_bytes = size.row_bytes;
    transfer.rows = size.rows;
    transfer.pitch = place.row_pitch;
    for (std::uint64_t slice = 0; slice < size.slices; ++slice) {
      transfer.address = place.address + slice * place.slice_pitch;
      machine_.note_transfer(order, transfer);
    }
  }

  Device& device_;
  Machine& machine_;
  std::uint64_t stream_;
  OrderPoint& point_;
};

}  // namespace

void perform(Device& device, std::uint64_t stream, const Work& work, OrderPoint& point) {
  const auto* call = std::get_if<HostCall>(&work);
  const bool is_memory =
      std::holds_alternative<Allocate>(work) || std::holds_alternative<Free>(work);
  if (device.machine.trap() == CUDA_SUCCESS || (call != nullptr && call->even_after_trap) ||
      (is_memory && device.machine.hosts_framework)) {
    std::visit(Performer(device, stream, point), work);
  }
}

bool is_in_host_function() { return in_host_function; }

}  // namespace tilecheck::runtime
