#include "sim/exec/instructions/transfer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/lane_patterns.h"
#include "sim/exec/instructions/whole_warp_access.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/cache_policy.h"
#include "sim/exec/spaces/window.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;

// Successive warps mostly read on from where the last one ended.
constexpr std::size_t host_prefetch_distance = 2048;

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

  // Where lanes store to one address, an H100 keeps the lowest lane of the last pass.
  template <class Visit>
  static void for_each_in_order(LaneMask lanes, Visit visit) {
    if (!Stores || std::has_single_bit(lanes)) return for_each_lane(lanes, visit);
    constexpr unsigned pass = std::min<unsigned>(128 / size, warp_size);
#pragma GCC unroll 4
    for (unsigned turn = 0; turn < warp_size; ++turn) {
      if (const unsigned lane = turn ^ (pass - 1); (lanes & lane_bit(lane)) != 0) visit(lane);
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
    for_each_in_order(admitted, [&](unsigned lane) { move_lane(registers, lane, hosts[lane]); });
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
    if (!Stores && step.lanes == all_lanes) {
#pragma GCC unroll 4
      for (unsigned lane = 0; lane < warp_size; ++lane) move(lane);
    } else {
      for_each_in_order(step.lanes, move);
    }
    if (left != 0) run_checked({step.op, step.warp, step.registers, left});
  }

  // The functions from here on are for a whole warp. They are the simulator's hottest, so each
  // leaves whatever is rare to another by a tail call, and needs no stack frame itself.

  static void move_line(const Step& step, std::byte* host) {
    const Registers registers = registers_of(step);
    TILECHECK_EACH_LANE
    for (unsigned lane = 0; lane < warp_size; ++lane)
      move_lane(registers, lane, host + lane * size);
  }

  static void broadcast(const Step& step, const std::byte* host) {
    for (unsigned i = 0; i < Count; ++i) {
      std::fill_n(step.out<Word>(i), warp_size, reinterpret_cast<const InMemory*>(host)[i]);
    }
  }

  [[gnu::noinline]] static const Op* emit_and_store(const Op* op, Warp& warp, std::byte* registers,
                                                    std::uint64_t first, std::byte* host) {
    const Step step{*op, warp, registers, all_lanes};
    const StoredRegisters stored(step, Count);
    emit_whole(step, first, size, nullptr, &stored);
    move_line(step, host);
    return run_next(op, warp, registers, all_lanes);
  }

  // Address is a word for the block's own shared memory, and a doubleword for global memory.
  template <class Address, Handler Otherwise, class Isa>
  static const Op* run_line(Isa isa, const Op* op, Warp& warp, std::byte* registers,
                            LaneMask active) {
    if (guarded_lanes(op, registers, active) != all_lanes) [[unlikely]] {
      return run_any<Address>(op, warp, registers, active);
    }
    const Step step{*op, warp, registers, all_lanes};
    const Address* bases = step.in<Address>(address_operand);
    const Address first = bases[0] + static_cast<Address>(op->immediate);
    const Address stride = bases[1] - bases[0];
    const bool is_run = stride == size;
    const bool is_regular =
        is_run ? is_line<size>(isa, bases) : !Stores && stride == 0 && is_line<0>(isa, bases);
    std::byte* const host = is_regular && first % size == 0
                                ? find_bytes(warp, first, is_run ? size * warp_size : size, Stores)
                                : nullptr;
    if (host == nullptr) return Otherwise(op, warp, registers, active);

    if (sizeof(Address) == 8 && is_run) {
      for (unsigned line = 0; line < size * warp_size; line += 64) {
        __builtin_prefetch(host + host_prefetch_distance + line);
      }
    }
    if (Stores && warp.observer != nullptr) return emit_and_store(op, warp, registers, first, host);
    if (Stores || is_run) {
      move_line(step, host);
    } else {
      broadcast(step, host);
    }
    if (!Stores && warp.observer != nullptr) return emit_load(op, warp, registers, first, stride);
    return run_next(op, warp, registers, all_lanes);
  }

  // For words of shared memory.
  template <class Isa>
  static const Op* run_gather(Isa isa, const Op* op, Warp& warp, std::byte* registers) {
    const Step step{*op, warp, registers, all_lanes};
    const Block& block = *warp.block;
    const auto* bases = step.in<std::uint32_t>(address_operand);
    // The load may overwrite its own address.
    auto* const addresses = reinterpret_cast<std::uint64_t*>(registers + scratch_slot);
    if (warp.observer != nullptr) {
      const auto offset = static_cast<std::uint32_t>(op->immediate);
      TILECHECK_EACH_LANE
      for (unsigned lane = 0; lane < warp_size; ++lane) addresses[lane] = bases[lane] + offset;
    }
    if (block.shared_bytes < size ||
        !gather_nearby(isa, bases, op->immediate - block.shared_start, block.shared_bytes - size,
                       block.shared, step.out<Word>(0))) {
      return run_any<std::uint32_t>(op, warp, registers, all_lanes);
    }
    if (warp.observer != nullptr) emit_whole(step, addresses[0], 0, addresses, nullptr);
    return run_next(op, warp, registers, all_lanes);
  }

  template <class Address>
  [[gnu::noinline]] static const Op* run_any(const Op* op, Warp& warp, std::byte* registers,
                                             LaneMask active) {
    return handler<run_scattered<Address>>(op, warp, registers, active);
  }

#ifdef __x86_64__
  template <class Address, Handler Otherwise>
  [[TILECHECK_AVX2, gnu::flatten]] static const Op* line_avx2(const Op* op, Warp& warp,
                                                              std::byte* registers,
                                                              LaneMask active) {
    return run_line<Address, Otherwise>(Avx2{}, op, warp, registers, active);
  }
  template <class Address, Handler Otherwise>
  [[TILECHECK_AVX512, gnu::flatten]] static const Op* line_avx512(const Op* op, Warp& warp,
                                                                  std::byte* registers,
                                                                  LaneMask active) {
    return run_line<Address, Otherwise>(Avx512{}, op, warp, registers, active);
  }
  [[TILECHECK_AVX2, gnu::flatten, gnu::noinline]] static const Op* gather_avx2(
      const Op* op, Warp& warp, std::byte* registers, LaneMask /*active*/) {
    return run_gather(Avx2{}, op, warp, registers);
  }
  [[TILECHECK_AVX512, gnu::flatten, gnu::noinline]] static const Op* gather_avx512(
      const Op* op, Warp& warp, std::byte* registers, LaneMask /*active*/) {
    return run_gather(Avx512{}, op, warp, registers);
  }
#endif

  template <class Address>
  static Handler choose_for_host() {
#ifdef __x86_64__
    if constexpr (sizeof(Address) == 4 && !Stores && size == 4) {
      if (host_isa() == HostIsa::avx512) return line_avx512<Address, gather_avx512>;
      if (host_isa() == HostIsa::avx2) return line_avx2<Address, gather_avx2>;
    } else {
      if (host_isa() == HostIsa::avx512) return line_avx512<Address, run_any<Address>>;
      if (host_isa() == HostIsa::avx2) return line_avx2<Address, run_any<Address>>;
    }
#endif
    return run_any<Address>;
  }

  static Handler choose(const AccessRequest& request) {
    if (request.mode.order != events::Order::weak) return handler<run_strong>;
    if (!is_narrow(request.space)) return choose_for_host<std::uint64_t>();
    return request.space == AddressSpace::local ? run_any<std::uint32_t>
                                                : choose_for_host<std::uint32_t>();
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
