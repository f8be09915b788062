#include "sim/exec/instructions/transfer.h"

#include <cstring>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/lane_patterns.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/cache_policy.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

// Successive warps mostly read on from where the last one ended.
constexpr std::size_t host_prefetch_distance = 2048;

// A store's registers, as the bytes that each lane writes.
class StoredRegisters final : public events::StoredData {
 public:
  StoredRegisters(const Step& step, unsigned count) : step_(step), count_(count) {}

  [[nodiscard]] bool changes_memory(unsigned lane) const override {
    const auto& request = step_.details<AccessRequest>();
    const std::uint64_t address = addresses_of(step_, 0, request.space, step_.op.immediate)[lane];
    const std::byte* host =
        window_near(step_.warp, request.space, lane, address, true).at(address, lane);
    return std::memcmp(host, bytes_of(lane).data(), request.bytes) != 0;
  }
  [[nodiscard]] bool is_same_in(unsigned lane, unsigned other_lane) const override {
    return bytes_of(lane) == bytes_of(other_lane);
  }

 private:
  [[nodiscard]] std::array<std::byte, 16> bytes_of(unsigned lane) const {
    const std::size_t size = step_.details<AccessRequest>().bytes / count_;
    std::array<std::byte, 16> bytes{};
    for (unsigned i = 0; i < count_; ++i) {
      std::memcpy(&bytes[i * size],
                  step_.in<std::byte>(i + 1) + lane * std::max<std::size_t>(size, 4), size);
    }
    return bytes;
  }

  Step step_;
  unsigned count_;
};

// A load's operands are its registers and then the address; a store's, the address and then its
// registers. The op's immediate is the address's offset.
template <bool Stores, class Element, unsigned Count>
struct Transfer {
  using Word = Lane<Element>;
  // Simulated memory has whatever type the last access gave it.
  using InMemory [[gnu::may_alias]] = Element;
  using Register = std::conditional_t<Stores, const Word*, Word*>;
  using Registers = std::array<Register, Count>;

  static constexpr unsigned size = sizeof(Element) * Count;
  static constexpr unsigned address_operand = Stores ? 0 : Count;

  static Registers registers_of(const Step& step) {
    Registers registers;
    for (unsigned i = 0; i < Count; ++i) {
      if constexpr (Stores) {
        registers[i] = step.in<Word>(i + 1);
      } else {
        registers[i] = step.out<Word>(i);
      }
    }
    return registers;
  }

  static void move_lane(const Registers& registers, unsigned lane, std::byte* host) {
    auto* elements = reinterpret_cast<InMemory*>(host);
    for (unsigned i = 0; i < Count; ++i) {
      if constexpr (Stores) {
        elements[i] = static_cast<Element>(registers[i][lane]);
      } else {
        registers[i][lane] = elements[i];
      }
    }
  }

  // Any space, any addresses, faults and events.
  [[gnu::noinline]] static void run_checked(Step step) {
    const auto& request = step.details<AccessRequest>();
    const auto addresses = addresses_of(step, address_operand, request.space, step.op.immediate);
    Lanes<std::byte*> hosts;
    const StoredRegisters stored(step, Count);
    const LaneMask admitted =
        resolve_lanes(step.warp, with_policy(request, step, addresses[first_lane(step.lanes)]),
                      step.lanes, addresses.data(), hosts, Stores ? &stored : nullptr);
    const Registers registers = registers_of(step);
    for_each_lane(admitted, [&](unsigned lane) { move_lane(registers, lane, hosts[lane]); });
    if constexpr (!Stores) {
      for_each_lane(step.lanes & ~admitted, [&](unsigned lane) {
        for (Word* destination : registers) destination[lane] = 0;
      });
    }
  }

  static Outcome run_strong(const Step& step) {
    const auto& request = step.details<AccessRequest>();
    const auto addresses = addresses_of(step, address_operand, request.space, step.op.immediate);
    if (!step.warp.committing && reaches_global(request.space, step.lanes, addresses.data())) {
      return Outcome::commit_later;
    }
    run_checked(step);
    if (!Stores) step.warp.note_poll();
    return Outcome::done;
  }

  // Lanes that are in the first lane's window need only a comparison each.
  template <class Address>
  [[gnu::noinline]] static void run_scattered(Step step) {
    if (step.warp.observer != nullptr) return run_checked(step);
    const Address* bases = step.in<Address>(address_operand);
    const auto offset = static_cast<Address>(step.op.immediate);
    const unsigned leader = first_lane(step.lanes);
    const Window window = window_near(step.warp, step.details<AccessRequest>().space, leader,
                                      static_cast<Address>(bases[leader] + offset), Stores);
    if (window.bytes < size || window.start % size != 0) return run_checked(step);
    // Rotating puts the bits that must be zero on top, so one comparison checks both.
    constexpr int low_bits = std::countr_zero(size);
    const auto last = static_cast<Address>((window.bytes - size) >> low_bits);
    const auto bias = static_cast<Address>(offset - window.start);
    const Registers registers = registers_of(step);
    LaneMask left = 0;
    const auto move = [&](unsigned lane) {
      const Address at = bases[lane] + bias;
      if (std::rotr(at, low_bits) <= last) [[likely]] {
        move_lane(registers, lane, window.host + at + std::size_t{lane} * window.lane_stride);
      } else {
        left |= lane_bit(lane);
      }
    };
    if (step.lanes == all_lanes) {
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < warp_size; ++lane) move(lane);
    } else {
      for_each_lane(step.lanes, move);
    }
    if (left != 0) run_checked({step.op, step.warp, step.registers, left});
  }

  [[gnu::noinline]] static void emit_whole(Step step, events::Space space, std::uint64_t first,
                                           std::int64_t stride,
                                           const std::uint64_t* scattered = nullptr) {
    const StoredRegisters stored(step, Count);
    step.warp.observer->on_access({step.op.site, step.warp.index, all_lanes, space,
with_policy(step.details<AccessRequest>(), step, first).mode, size, first, stride, scattered, Stores ? &stored : nullptr});
  }

  // Address is a word for the block's own shared memory, and a doubleword for global memory.
  template <class Address>
  struct Vectorised {
    static constexpr bool is_shared = sizeof(Address) == 4;
    static constexpr bool gathers = is_shared && !Stores && size == 4;

    template <class Isa>
    static void run(const Step& step) {
      if (step.lanes != all_lanes || !run_whole<Isa>(step)) run_scattered<Address>(step);
    }

    template <class Isa>
    static bool run_whole(const Step& step) {
      const Address* bases = step.in<Address>(address_operand);
      const auto offset = static_cast<Address>(step.op.immediate);
      const Address first = bases[0] + offset;
      const Window window = is_shared ? shared_memory_of(*step.warp.block)
                                      : global_memory_near(step.warp, first, Stores);
      const Registers registers = registers_of(step);
      const bool is_observed = step.warp.observer != nullptr;
      if (!is_observed && gather<Isa>(step, window)) return true;
      if (first % size != 0) return false;
      const Address stride = bases[1] - bases[0];
      if (stride == size && window.holds(first, size * warp_size) && is_line<size>(Isa{}, bases)) {
        std::byte* host = window.at(first, 0);
        if constexpr (!is_shared) {
          for (unsigned line = 0; line < size * warp_size; line += 64) {
            __builtin_prefetch(host + host_prefetch_distance + line);
          }
        }
        if (is_observed) emit_whole(step, window.space, first, stride);
        TILECHECK_EACH_LANE
        for (unsigned lane = 0; lane < warp_size; ++lane) {
          move_lane(registers, lane, host + lane * size);
        }
        return true;
      }
      if (!Stores && stride == 0 && window.holds(first, size) && is_line<0>(Isa{}, bases)) {
        if (is_observed) emit_whole(step, window.space, first, stride);
        broadcast(registers, window.at(first, 0));
        return true;
      }
      if (!is_observed || !gathers) return false;
      // The load may overwrite its own address.
      alignas(64) Lanes<std::uint64_t> addresses;
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        addresses[lane] = static_cast<Address>(bases[lane] + offset);
      }
      if (!gather<Isa>(step, window)) return false;
      emit_whole(step, window.space, first, 0, addresses.data());
      return true;
    }

    template <class Isa>
    static bool gather([[maybe_unused]] const Step& step, [[maybe_unused]] const Window& window) {
      if constexpr (gathers) {
        return window.bytes >= size &&
               gather_nearby(Isa{}, step.in<Address>(address_operand),
                             step.op.immediate - window.start, window.bytes - size, window.host,
                             step.out<Word>(0));
      }
      return false;
    }
  };

  static void broadcast([[maybe_unused]] const Registers& registers,
                        [[maybe_unused]] const std::byte* host) {
    if constexpr (!Stores) {
      for (unsigned i = 0; i < Count; ++i) {
        const Word value = reinterpret_cast<const InMemory*>(host)[i];
        for (unsigned lane = 0; lane < warp_size; ++lane) registers[i][lane] = value;
      }
    }
  }

  static Handler choose(const AccessRequest& request) {
    if (request.mode.order != events::Order::weak) return handler<run_strong>;
    if (!is_narrow(request.space)) {
      return vector_handler<Vectorised<std::uint64_t>>(handler<run_scattered<std::uint64_t>>);
    }
    const Handler scattered = handler<run_scattered<std::uint32_t>>;
    return request.space == AddressSpace::local
               ? scattered
               : vector_handler<Vectorised<std::uint32_t>>(scattered);
  }
};

template <bool Stores>
Handler choose_handler(const AccessRequest& request, std::size_t registers) {
  const auto is = [&](std::size_t count, std::size_t element_bytes) {
    return registers == count && request.bytes == count * element_bytes;
  };
  if (is(1, 1)) return Transfer<Stores, std::uint8_t, 1>::choose(request);
  if (is(1, 2)) return Transfer<Stores, std::uint16_t, 1>::choose(request);
  if (is(1, 4)) return Transfer<Stores, std::uint32_t, 1>::choose(request);
  if (is(2, 4)) return Transfer<Stores, std::uint32_t, 2>::choose(request);
  if (is(4, 4)) return Transfer<Stores, std::uint32_t, 4>::choose(request);
  if (is(1, 8)) return Transfer<Stores, std::uint64_t, 1>::choose(request);
  if (is(2, 8)) return Transfer<Stores, std::uint64_t, 2>::choose(request);
  Decoder::unsupported("an H100 moves at most 16 bytes for each thread");
}

}  // namespace

void emit_transfer(Decoder& decoder, AccessRequest request, Address address,
                   std::span<const Value> registers) {
  const bool stores = request.mode.kind == AccessKind::store;
  std::vector<Value> writes;
  std::vector<Value> reads{address.base};
  std::vector<Value>& moved = stores ? reads : writes;
  moved.insert(moved.end(), registers.begin(), registers.end());
  add_policy_operand(decoder, writes.size(), reads, request);
  const Handler run = stores ? choose_handler<true>(request, registers.size())
                             : choose_handler<false>(request, registers.size());
  decoder.emit(run, writes, reads).with_immediate(address.offset).attach(request);
}

void emit_frame_transfer(Decoder& decoder, AccessKind kind, std::uint32_t offset, Value value) {
  if (decoder.storage_of(value) == Storage::predicate) {
    Decoder::unsupported("a predicate cannot be passed to a function");
  }
  const std::uint32_t bytes = bytes_of(decoder.storage_of(value)) / warp_size;
  emit_transfer(decoder, {decoder.site(), AddressSpace::local, {kind}, bytes, bytes},
                {decoder.routine().frame(), offset}, {&value, 1});
}

}  // namespace tilecheck::exec
