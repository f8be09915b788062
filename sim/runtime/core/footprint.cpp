#include "sim/runtime/core/footprint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

namespace tilecheck::runtime {
namespace {

using events::AccessKind;

template <class Visit>
void for_each_leaf(const std::vector<ptx::Operand>& operands, const Visit& visit) {
  for (const ptx::Operand& operand : operands) {
    visit(operand);
    for_each_leaf(operand.elements, visit);
  }
}

bool tells_of_the_schedule(std::string_view special_register) {
  return std::ranges::any_of(
      std::array{"%clock", "%globaltimer", "%smid", "%warpid", "%gridid", "%pm"},
      [&](const char* start) { return special_register.starts_with(start); });
}

// nvcc writes `atom` even where it drops the value. Without that value, all but two commute.
bool can_tell_order(const ptx::Instruction& atomic, const std::vector<unsigned>& mentions) {
  const auto has = [&](const char* modifier) {
    return std::ranges::count(atomic.modifiers, modifier) != 0;
  };
  if (has("exch") || has("cas") || atomic.operands.empty()) return true;
  const ptx::Operand& result = atomic.operands.front();
  if (result.kind == ptx::Operand::Kind::reg) return mentions[result.index] > 1;
  return result.kind != ptx::Operand::Kind::sink;
}

std::string place_text(const events::Site& site) {
  if (site.lines.empty()) return fmt::format("{} on PTX line {}", site.instruction, site.ptx_line);
  return fmt::format("{} at {}:{}", site.instruction, site.lines.back().file,
                     site.lines.back().line);
}

}  // namespace

class Footprint::Block final : public events::BlockObserver {
 public:
  explicit Block(const exec::DeviceMemory& memory) : memory_(memory) {}

  void on_access(const events::Access& access) override {
    note_order(access.site, access.space, access.mode);
    if (access.space != events::Space::global) return;
    for (events::LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
      touch(access.address(std::countr_zero(lanes)), access.mode.kind);
      if (access.scattered == nullptr && std::abs(access.stride) < widest_local_stride) break;
    }
  }

  void on_bulk_access(const events::BulkAccess& access) override {
    if (access.mode.rounds) unordered.insert(access.site);
    if (access.space == events::Space::global) touch(access.base, access.mode.kind);
  }

  std::set<std::uint64_t> read;
  std::set<std::uint64_t> written;
  std::set<events::SiteId> atomics;
  std::set<events::SiteId> unordered;

 private:
  // Lanes that are closer than this are in one allocation.
  static constexpr std::int64_t widest_local_stride = 1 << 16;

  void note_order(events::SiteId site, events::Space space, const events::AccessMode& mode) {
    const bool is_plain = mode.kind == AccessKind::load || mode.kind == AccessKind::store;
    if (mode.rounds ||
        (is_plain && space == events::Space::global && mode.order != events::Order::weak)) {
      unordered.insert(site);
    } else if (mode.kind == AccessKind::atomic) {
      atomics.insert(site);
    }
  }

  void touch(std::uint64_t address, AccessKind kind) {
    const exec::Region* region = memory_.nearest(address);
    if (region == nullptr || kind == AccessKind::prefetch) return;
    if (kind != AccessKind::store) read.insert(region->base);
    if (kind != AccessKind::load) written.insert(region->base);
  }

  const exec::DeviceMemory& memory_;
};

Footprint::Footprint() = default;
Footprint::~Footprint() = default;

// Never destroyed: a program may launch while it exits.
Footprint& Footprint::instance() {
  static auto* const footprint = new Footprint;
  return *footprint;
}

Footprint::Marks Footprint::take() {
  is_wanted_ = true;
  return std::exchange(marks_, {});
}

Footprint::Reading Footprint::read_text_of(const exec::Kernel& kernel) {
  using Kind = ptx::Operand::Kind;
  Reading reading;
  std::vector<std::uint32_t> reached{kernel.function()};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const ptx::Function& function = kernel.module().syntax().functions[reached[next]];
    if (function.name == "malloc") reading.excuse = "it allocates, and addresses differ";
    std::vector<unsigned> mentions(function.registers.size());
    const auto visit = [&](const ptx::Operand& operand) {
      if (operand.kind == Kind::reg) ++mentions[operand.index];
      if (operand.kind == Kind::function && std::ranges::count(reached, operand.index) == 0) {
        reached.push_back(operand.index);
      }
      if (operand.kind == Kind::special && tells_of_the_schedule(operand.name)) {
        reading.excuse = "it depends on the schedule, since it reads " + operand.name;
      }
    };
    for_each_leaf(function.returns, visit);
    for (const ptx::Instruction& instruction : function.body) {
      for_each_leaf(instruction.operands, visit);
    }
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.opcode == "atom" && can_tell_order(instruction, mentions)) {
        reading.ordering_atomics.insert(instruction.ptx_line);
      }
    }
  }
  return reading;
}

events::LaunchObserver* Footprint::observer_of(const exec::Kernel& kernel,
                                               const exec::DeviceMemory& memory) {
  if (!is_wanted_) return nullptr;
  const auto [known, is_new] = readings_.try_emplace(kernel.serial_number());
  if (is_new) known->second = read_text_of(kernel);
  reading_ = &known->second;
  memory_ = &memory;
  marks_.kernels.push_back(kernel.syntax().name);
  excuse(reading_->excuse);
  return this;
}

void Footprint::note(const exec::LaunchResult& result) {
  for (const events::Fault& fault : result.faults) {
    if (const auto finding = check::finding_of(fault, {})) note(finding->kind);
  }
}

void Footprint::note(check::Kind kind) {
  if (!is_wanted_ || std::exchange(marks_.has_finding, true)) return;
  marks_.excuse = fmt::format("it has a finding of the kind {}", name_of(kind));
}

void Footprint::excuse(std::string reason) {
  if (is_wanted_ && marks_.excuse.empty()) marks_.excuse = std::move(reason);
}

void Footprint::begin_launch(const events::LaunchShape& shape,
                             std::span<const events::Site> sites) {
  sites_ = sites;
  blocks_to_come_ = shape.grid.count();
}

void Footprint::end_launch() {
  if (blocks_to_come_ != 0) excuse("the simulator ran only some of its blocks");
}

events::BlockObserver* Footprint::begin_block(const events::BlockId& block) {
  --blocks_to_come_;
  return (blocks_[block.ordinal] = std::make_unique<Block>(*memory_)).get();
}

void Footprint::end_block(const events::BlockId& block, events::BlockObserver* /*observer*/) {
  const std::unique_ptr<Block> ended = std::move(blocks_.extract(block.ordinal).mapped());
  marks_.read.merge(ended->read);
  for (const std::uint64_t base : ended->written) {
    // The heap and the grid's barrier are the driver's, and have names that no variable can.
    if (memory_->nearest(base)->name.find(' ') == std::string::npos) marks_.written.insert(base);
  }
  for (const events::SiteId site : ended->atomics) {
    if (reading_->ordering_atomics.contains(sites_[site].ptx_line)) ended->unordered.insert(site);
  }
  if (marks_.excuse.empty() && !ended->unordered.empty()) {
    excuse("it depends on the schedule, through " + place_text(sites_[*ended->unordered.begin()]));
  }
}

}  // namespace tilecheck::runtime
