// atom and red. A warp's lanes take effect in ascending order.
#include <algorithm>
#include <cstring>

#include "sim/exec/decode/routine_builder.h"
#include "sim/exec/instructions/access_mode.h"
#include "sim/exec/instructions/families.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/spaces/access.h"
#include "sim/exec/spaces/atomic_operation.h"
#include "sim/exec/spaces/cache_policy.h"

namespace tilecheck::exec {
namespace {

using events::AccessKind;
using std::uint32_t;
using std::uint64_t;

// The operands are the results, if any; the address; then `count` operands, and for cas as many
// replacements.
struct Atomic {
  AccessRequest request;
  unsigned count = 1;
  bool compares = false;
  AtomicFunction in_shared_memory = nullptr;
  AtomicFunction in_global_memory = nullptr;

  bool returns = false;

  [[nodiscard]] unsigned results() const { return returns ? count : 0; }
};

// Each of these updates one lane's memory, and returns whether that changed it.
template <class Word>
bool update_elements(const Step& step, const Atomic& atomic, unsigned lane, std::byte* host,
                     AtomicFunction function) {
  const unsigned element_bytes = atomic.request.bytes / atomic.count;
  const unsigned first = atomic.results() + 1;
  std::array<Word, 8> old{};
  for (unsigned i = 0; i < atomic.count; ++i) {
    old[i] = static_cast<Word>(function(host + i * element_bytes, step.in<Word>(first + i)[lane],
                                        atomic.compares ? step.in<Word>(first + 1)[lane] : 0));
  }
  for (unsigned i = 0; i < atomic.results(); ++i) step.out<Word>(i)[lane] = old[i];
  return element_bytes != sizeof(Word) || std::memcmp(host, old.data(), sizeof(Word)) != 0;
}

bool exchange_b128(const Step& step, const Atomic& atomic, unsigned lane, std::byte* host,
                   AtomicFunction /*function*/) {
  using Pair = std::array<uint64_t, 2>;
  const auto pair_at = [&](unsigned operand) {
    return Pair{step.get<uint64_t>(operand, lane), step.get<uint64_t>(operand + 1, lane)};
  };
  Pair old;
  std::memcpy(&old, host, sizeof old);
  const Pair next = !atomic.compares ? pair_at(3) : old == pair_at(3) ? pair_at(5) : old;
  std::memcpy(host, &next, sizeof next);
  step.set(0, lane, old[0]);
  step.set(1, lane, old[1]);
  return next != old;
}

template <auto Update>
Outcome run_atomic(const Step& step) {
  const auto& atomic = step.details<Atomic>();
  const AddressSpace space = atomic.request.space;
  const auto addresses = addresses_of(step, atomic.results(), space, step.op.immediate);
  if (!step.warp.committing && reaches_global(space, step.lanes, addresses.data())) {
    return Outcome::commit_later;
  }
  Lanes<std::byte*> hosts;
  const LaneMask admitted =
      resolve_lanes(step.warp, with_policy(atomic.request, step, addresses[first_lane(step.lanes)]),
                    step.lanes, addresses.data(), hosts);
  bool changed = false;
  for_each_lane(admitted, [&](unsigned lane) {
    const bool is_shared = is_narrow(space) || in_window(shared_window, addresses[lane]);
    changed |= Update(step, atomic, lane, hosts[lane],
                      is_shared ? atomic.in_shared_memory : atomic.in_global_memory);
  });
  // One that changed nothing has most likely failed to take a lock, or is reading a flag.
  if (atomic.results() != 0) step.warp.note_poll(changed ? 0 : Warp::poll_penalty);
  return Outcome::done;
}

bool mentions(std::span<const ptx::Operand> operands, std::uint32_t reg) {
  return std::ranges::any_of(operands, [reg](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::reg ? operand.index == reg
                                                   : mentions(operand.elements, reg);
  });
}

bool is_result_unused(Decoder& decoder) {
  const ptx::Operand& result = decoder.operand(0);
  if (result.kind != ptx::Operand::Kind::reg) return result.kind == ptx::Operand::Kind::sink;
  return std::ranges::none_of(
      decoder.routine().body.body, [&](const ptx::Instruction& instruction) {
        const bool writes_first = instruction.opcode == "atom" || instruction.opcode == "mov";
        return mentions(std::span(instruction.operands)
                            .subspan(writes_first && !instruction.operands.empty() ? 1 : 0),
                        result.index);
      });
}

template <AccessKind Kind>
void decode_atomic(Decoder& decoder) {
  const AtomicOperation operation = take_atomic_operation(decoder);
  const AddressSpace space = decoder.take_space();
  const unsigned length = decoder.take_vector_length();
  const ptx::Type type = decoder.take_type();
  decoder.take("noftz");
  const bool is_b128 = type == ptx::Type::b128;
  const uint32_t bytes = ptx::bits_of(type) / 8 * length;
  const bool compares = operation == AtomicOperation::cas;
  const std::size_t address_operand = Kind == AccessKind::atomic ? 1 : 0;
  const std::size_t operands = address_operand + (compares ? 3 : 2);
  events::AccessMode mode = take_access_mode(decoder, Kind, operands);
  // A value that nobody looks at could order accesses only by luck.
  if (Kind == AccessKind::atomic && is_result_unused(decoder)) mode.kind = AccessKind::reduction;
  mode.rounds = result_depends_on_order(operation, type);
  // The halves of a packed pair are atomic separately.
  mode.element_bytes = type == ptx::Type::f16x2 || type == ptx::Type::bf16x2 ? 2 : bytes / length;
  Atomic atomic{{decoder.site(), space, mode, bytes, bytes},
                is_b128 ? 2 : length,
                compares,
                atomic_function(operation, type, false),
                atomic_function(operation, type, true),
                Kind == AccessKind::atomic};
  const bool exists =
      is_b128 ? Kind == AccessKind::atomic && (compares || operation == AtomicOperation::exch)
              : atomic.in_global_memory != nullptr;
  if (!exists || bytes > 16 || (compares && length > 1)) {
    Decoder::unsupported("this type has no such operation");
  }

  const auto values_of = [&](std::size_t index) -> std::vector<Value> {
    const ptx::Operand& operand = decoder.operand(index);
    if (is_b128) return {decoder.halves(operand)[0], decoder.halves(operand)[1]};
    return index < address_operand ? decoder.write_vector(operand, type, length)
                                   : decoder.read_vector(operand, type, length);
  };
  const Address address = decoder.address(decoder.operand(address_operand), space);
  std::vector<Value> reads{address.base};
  for (std::size_t index = address_operand + 1; index < operands; ++index) {
    for (const Value value : values_of(index)) reads.push_back(value);
  }
  add_policy_operand(decoder, atomic.results(), reads, atomic.request);
  const Handler run = is_b128                    ? handler<run_atomic<exchange_b128>>
                      : ptx::bits_of(type) == 64 ? handler<run_atomic<update_elements<uint64_t>>>
                                                 : handler<run_atomic<update_elements<uint32_t>>>;
  decoder.emit(run, Kind == AccessKind::atomic ? values_of(0) : std::vector<Value>{}, reads)
      .with_immediate(address.offset)
      .attach(atomic);
}

constexpr InstructionRow rows[] = {
    {"atom", decode_atomic<AccessKind::atomic>},
    {"red", decode_atomic<AccessKind::reduction>},
};

}  // namespace

InstructionFamily atomic_instructions() { return {"Atomics", rows}; }

}  // namespace tilecheck::exec
