#include "sim/stream/codec.h"

#include <algorithm>
#include <utility>

namespace tilecheck::stream {
namespace {

enum Tag : std::uint8_t { process_tag = 1, host_tag, kernel_tag, launch_tag, block_tag, end_tag };

// Launches name their kernel by a slot, so a decoder holds no more kernels than this.
constexpr std::size_t kernel_slots = 256;
constexpr std::size_t gathered_bytes = 64 << 10;

// Limits that no device passes.
constexpr std::uint32_t most_threads = 1024;
constexpr std::uint32_t most_cluster_blocks = 32;
constexpr std::uint32_t most_blocks_per_sm = 256;
constexpr std::uint32_t most_shared_bytes = 1 << 24;
constexpr std::uint32_t most_grid_rows = 65535;
constexpr std::uint32_t most_instructions = 1 << 24;  // of one stage

void describe_process(auto& io, auto& process) {
  io.field(process.id);
  io.field(process.program);
}

void describe_host_event(auto& io, auto& event) {
  io.field(event.kind, HostEvent::Kind::persisting_reset);
  io.field(event.address);
  io.field(event.bytes, std::uint64_t{1} << 48);
  io.field(event.name);
}

void describe_stretch(auto& io, auto& stretch) {
  io.list(stretch.stages, [&](auto& stage) {
    for (auto& count : stage.instructions) io.field(count, most_instructions);
    for (auto& count : stage.chain) io.field(count, most_instructions);
    io.field(stage.tensor_work);
    io.field(stage.matrix_work);
    io.field(stage.matrix_shared_bytes);
    io.field(stage.needs_own_loads);
    io.field(stage.needed_slots);
  });
  io.field(stretch.operations.fp32);
  io.field(stretch.operations.fp64);
  io.field(stretch.operations.tensor);
  io.field(stretch.slot, std::uint8_t{events::Stretch::slots - 1});
  io.field(stretch.unrolled);
  io.field(stretch.spins);
}

void describe_kernel(auto& io, auto& kernel) {
  io.field(kernel.name);
  io.field(kernel.static_shared_bytes, most_shared_bytes);
  io.field(kernel.registers);
  io.list(kernel.sites, [&](auto& site) {
    io.field(site.instruction);
    io.field(site.ptx_line);
    io.list(site.lines, [&](auto& source) {
      io.field(source.file);
      io.field(source.line);
      io.field(source.column);
    });
  });
  io.list(kernel.code.stretches, [&](auto& stretch) { describe_stretch(io, stretch); });
  io.list(kernel.code.sites, [&](auto& use) {
    io.field(use.stage);
    io.field(use.merged, std::uint8_t{4});
  });
  io.field(kernel.code.polls_memory);
}

// But for its kernel and its carve-out.
void describe_launch(auto& io, auto& launch) {
  const auto describe_size = [&](auto& size, std::uint32_t most_x, std::uint32_t most) {
    io.field(size.x, most_x);
    io.field(size.y, most);
    io.field(size.z, most);
  };
  describe_size(launch.shape.grid, ~0U, most_grid_rows);
  describe_size(launch.shape.block, most_threads, most_threads);
  describe_size(launch.shape.cluster, most_cluster_blocks, most_cluster_blocks);
  io.field(launch.shape.dynamic_shared_bytes, most_shared_bytes);
  io.field(launch.shape.sm_count);
  io.field(launch.shape.blocks_per_sm, most_blocks_per_sm);
  io.field(launch.number);
  io.field(launch.stream);
  io.field(launch.window.base);
  io.field(launch.window.bytes);
  io.field(launch.window.hit_ratio);
  io.field(launch.window.hit, events::Eviction::no_allocate);
  io.field(launch.window.miss, events::Eviction::no_allocate);
}

void require_end(const Reader& in) { require(in.left() == 0, "a record is too long"); }

}  // namespace

void Encoder::on_process(const Process& process) {
  describe_process(record_, process);
  end_record(process_tag);
}

void Encoder::on_host_event(const HostEvent& event) {
  describe_host_event(record_, event);
  end_record(host_tag);
}

void Encoder::begin_launch(const LaunchRecord& launch) {
  const std::size_t slot = slot_of(launch.kernel);
  record_.number(slot);
  record_.number(launch.carve_out_percent ? *launch.carve_out_percent + 1 : 0);
  describe_launch(record_, launch);
  end_record(launch_tag);
  blocks_.begin_launch(launch);
}

std::size_t Encoder::slot_of(const std::shared_ptr<const KernelRecord>& kernel) {
  kernels_.resize(kernel_slots);
  const auto known = std::ranges::find(kernels_, kernel);
  if (known != kernels_.end()) return known - kernels_.begin();
  const std::size_t slot = kernels_sent_++ % kernel_slots;
  kernels_[slot] = kernel;
  record_.number(slot);
  describe_kernel(record_, *kernel);
  end_record(kernel_tag);
  return slot;
}

void Encoder::add_block(BlockStream& stream) {
  blocks_.write(stream, record_);
  end_record(block_tag);
}

void Encoder::end_launch(LaunchEnd end) {
  record_.field(end);
  end_record(end_tag);
  flush();
}

void Encoder::flush() {
  if (!gathered_.bytes().empty()) output_(gathered_.bytes());
  gathered_.clear();
}

void Encoder::end_record(std::uint8_t tag) {
  gathered_.number(tag);
  gathered_.number(record_.bytes().size());
  gathered_.append(record_.bytes());
  record_.clear();
  if (gathered_.bytes().size() >= gathered_bytes) flush();
}

Decoder::Decoder(TraceSink& sink) : sink_(sink), kernels_(kernel_slots) {}

void Decoder::feed(std::span<const std::byte> bytes) {
  partial_.insert(partial_.end(), bytes.begin(), bytes.end());
  const auto used = static_cast<std::ptrdiff_t>(read_records(partial_));
  partial_.erase(partial_.begin(), partial_.begin() + used);
}

std::size_t Decoder::read_records(std::span<const std::byte> bytes) {
  const auto ends_number = [](std::byte byte) { return byte < std::byte{0x80}; };
  std::span<const std::byte> left = bytes;
  while (!left.empty()) {
    const std::span<const std::byte> after_tag = left.subspan(1);
    if (after_tag.size() < longest_number && std::ranges::none_of(after_tag, ends_number)) break;
    const auto tag = static_cast<std::uint8_t>(left.front());
    require(tag >= process_tag && tag <= end_tag, "a record is of an unknown kind");
    Reader header(after_tag);
    const std::uint64_t size = header.number();
    if (size > header.left()) break;
    read_record(tag, Reader(left.last(header.left()).first(size)));
    left = left.last(header.left() - size);
  }
  return bytes.size() - left.size();
}

void Decoder::read_record(std::uint8_t tag, Reader in) {
  require((tag == block_tag || tag == end_tag) == is_in_launch() &&
              (tag == process_tag || process_.has_value()),
          "a record is out of place");
  switch (tag) {
    case process_tag: {
      Process& process = process_.emplace();
      describe_process(in, process);
      require_end(in);
      return sink_.on_process(process);
    }
    case host_tag: {
      HostEvent event;
      describe_host_event(in, event);
      require_end(in);
      require(event.address + event.bytes >= event.address, "a range passes the last address");
      return sink_.on_host_event(event);
    }
    case kernel_tag:
      return read_kernel(in);
    case launch_tag:
      return read_launch(in);
    case block_tag:
      return read_block(in);
    default:
      return read_end(in);
  }
}

void Decoder::read_kernel(Reader& in) {
  std::size_t slot = 0;
  in.field(slot, kernel_slots - 1);
  KernelRecord kernel;
  describe_kernel(in, kernel);
  require_end(in);
  require(kernel.code.sites.size() == kernel.sites.size() &&
              std::ranges::all_of(kernel.code.stretches,
                                  [](const events::Stretch& stretch) {
                                    return !stretch.stages.empty() && stretch.unrolled != 0 &&
                                           stretch.stages.size() <= events::Stretch::most_stages;
                                  }),
          "a kernel's code is malformed");
  kernels_[slot] = std::make_shared<const KernelRecord>(std::move(kernel));
}

void Decoder::read_launch(Reader& in) {
  std::size_t slot = 0;
  std::uint32_t carve_out = 0;
  in.field(slot, kernel_slots - 1);
  in.field(carve_out, 101U);
  LaunchRecord launch{.kernel = kernels_[slot], .shape = {}};
  require(launch.kernel != nullptr, "a launch names no kernel");
  if (carve_out != 0) launch.carve_out_percent = carve_out - 1;
  describe_launch(in, launch);
  require_end(in);
  const events::LaunchShape& shape = launch.shape;
  require(shape.block.count() != 0 && shape.block.count() <= most_threads &&
              shape.cluster.count() != 0 && shape.cluster.count() <= most_cluster_blocks &&
              shape.grid.count() != 0 && shape.grid.x % shape.cluster.x == 0 &&
              shape.grid.y % shape.cluster.y == 0 && shape.grid.z % shape.cluster.z == 0 &&
              shape.blocks_per_sm != 0 && shape.sm_count != 0,
          "a launch has an impossible shape");
  require(launch.window.hit_ratio >= 0 && launch.window.hit_ratio <= 1,
          "a policy window has an impossible ratio");
  blocks_.begin_launch(launch);
  cluster_.resize(shape.cluster.count());
  blocks_read_ = 0;
  sink_.begin_launch(launch_.emplace(std::move(launch)));
}

void Decoder::read_block(Reader& in) {
  blocks_.read(in, cluster_[blocks_read_ % cluster_.size()]);
  require_end(in);
  if (++blocks_read_ % cluster_.size() != 0) return;
  blocks_.check_cluster(cluster_);
  for (BlockStream& block : cluster_) sink_.add_block(block);
}

void Decoder::read_end(Reader& in) {
  LaunchEnd end{};
  in.field(end, LaunchEnd::stopped);
  require_end(in);
  require(end == LaunchEnd::stopped || blocks_read_ == launch_->shape.grid.count(),
          "a launch lacks blocks");
  launch_.reset();
  sink_.end_launch(end);
}

void Decoder::finish() const {
  require(partial_.empty(), "it ends within a record");
  require(!is_in_launch(), "it ends within a launch");
}

void Decoder::abandon() {
  partial_.clear();
  if (std::exchange(launch_, std::nullopt)) sink_.end_launch(LaunchEnd::stopped);
}

}  // namespace tilecheck::stream
