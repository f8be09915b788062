// ldmatrix, stmatrix and movmatrix. Lane 8 * i + row gives the address of that row of matrix i.
#include <fmt/core.h>

#include "sim/exec/instructions/tensor/decode.h"
#include "sim/exec/instructions/tensor/fragments.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/block.h"
#include "sim/exec/spaces/access.h"

namespace tilecheck::exec::tensor {
namespace {

using events::AccessKind;

struct Movement {
  AddressSpace space;
  AccessKind kind;
  unsigned matrices;
  bool transposes;

  // The address is the first operand that is read.
  [[nodiscard]] unsigned address_operand() const { return kind == AccessKind::load ? matrices : 0; }
  [[nodiscard]] LaneMask row_lanes() const {
    return all_lanes >> (warp_size - matrices * core_rows);
  }
};

AccessRequest request_of(const Step& step, const Movement& movement) {
  return {step.op.site, movement.space, {.kind = movement.kind}, core_row_bytes, core_row_bytes};
}

// The rows that stmatrix is about to write.
class StoredRows final : public events::StoredData {
 public:
  StoredRows(const Step& step, const Lanes<std::byte*>& rows) : step_(step), rows_(rows) {}

  [[nodiscard]] bool changes_memory(unsigned lane) const override {
    const CoreRow row = row_of(lane);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a row has no padding.
    return std::memcmp(rows_[lane], &row, core_row_bytes) != 0;
  }
  [[nodiscard]] bool is_same_in(unsigned lane, unsigned other_lane) const override {
    const std::array rows{row_of(lane), row_of(other_lane)};
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a row has no padding.
    return std::memcmp(&rows[0], &rows[1], core_row_bytes) == 0;
  }

 private:
  [[nodiscard]] CoreRow row_of(unsigned lane) const {
    const Core core = load_core(step_.in<std::uint32_t>(1 + lane / core_rows));
    return (step_.details<Movement>().transposes ? transposed(core) : core)[lane % core_rows];
  }

  const Step& step_;
  const Lanes<std::byte*>& rows_;
};

// A row that faults goes to `spare`.
[[gnu::noinline]] void resolve_rows(const Step& step, const Movement& movement,
                                    Lanes<std::byte*>& rows, std::byte* spare) {
  const auto addresses =
      addresses_of(step, movement.address_operand(), movement.space, step.op.immediate);
  if (movement.space == AddressSpace::generic) {
    for_each_lane(movement.row_lanes(), [&](unsigned lane) {
      if (in_window(shared_window, addresses[lane])) return;
      trap(step.warp, step.op.site, lane_bit(lane), FaultKind::out_of_bounds,
           fmt::format(
               "the rows of ldmatrix and stmatrix must be in shared memory, and {:#x} is not",
               addresses[lane]),
           Trap::illegal_address);
    });
  }
  const StoredRows stored(step, rows);
  const LaneMask valid = resolve_lanes(step.warp, request_of(step, movement), movement.row_lanes(),
                                       addresses.data(), rows, &stored);
  for_each_lane(movement.row_lanes() & ~valid, [&](unsigned lane) { rows[lane] = spare; });
}

[[gnu::noinline]] void emit_rows(const Step& step, const Movement& movement,
                                 const Lanes<std::byte*>& rows) {
  const StoredRows stored(step, rows);
  const auto addresses =
      addresses_of(step, movement.address_operand(), movement.space, step.op.immediate);
  emit_access(step.warp, request_of(step, movement), events::Space::shared, movement.row_lanes(),
              addresses.data(), &stored);
}

// The usual case: aligned rows, inside the block's own shared memory.
bool find_rows_quickly(const Step& step, const Movement& movement, Lanes<std::byte*>& rows) {
  const Block& block = *step.warp.block;
  if (movement.space != AddressSpace::shared || block.shared_bytes < core_row_bytes) return false;
  const auto* addresses = step.in<std::uint32_t>(movement.address_operand());
  const std::uint32_t shift = static_cast<std::uint32_t>(step.op.immediate) - block.shared_start;
  const std::uint32_t last = block.shared_bytes - core_row_bytes;
  const unsigned count = movement.matrices * core_rows;
  std::uint32_t faults = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::uint32_t offset = (addresses[lane] + shift) & (lane < count ? ~0U : 0U);
    faults |= offset % core_row_bytes | (offset > last ? 1 : 0);
    rows[lane] = block.shared + std::min(offset, last);
  }
  if (faults != 0) return false;
  if (step.warp.observer != nullptr) emit_rows(step, movement, rows);
  return true;
}

template <AccessKind Kind>
struct MoveMatrices {
  template <class Isa>
  static void run(const Step& step) {
    if (!has_whole_warp(step)) return;
    const auto& movement = step.details<Movement>();
    alignas(64) Lanes<std::byte*> rows;
    std::array<std::byte, core_row_bytes> spare{};
    if (!find_rows_quickly(step, movement, rows)) resolve_rows(step, movement, rows, spare.data());
    note_meeting(step);

    for (unsigned matrix = 0; matrix < movement.matrices; ++matrix) {
      std::byte* const* const row = &rows[matrix * core_rows];
      Core core;
      if constexpr (Kind == AccessKind::load) {
        for (unsigned i = 0; i < core_rows; ++i) core[i] = load_row(row[i]);
        if (movement.transposes) core = transposed(core);
        store_core(core, step.out<std::uint32_t>(matrix));
      } else {
        core = load_core(step.in<std::uint32_t>(1 + matrix));
        if (movement.transposes) core = transposed(core);
        for (unsigned i = 0; i < core_rows; ++i) std::memcpy(row[i], &core[i], core_row_bytes);
      }
    }
  }
};

void transpose_register(const Step& step) {
  if (!has_whole_warp(step)) return;
  store_core(transposed(load_core(step.in<std::uint32_t>(1))), step.out<std::uint32_t>(0));
}

void take_common_modifiers(Decoder& decoder) {
  decoder.require_convergence();
  decoder.expect_operands(2);
  if (!decoder.take("m8n8") || decoder.take_type() != ptx::Type::b16) {
    Decoder::unsupported("matrices other than .m8n8.b16");
  }
}

void decode_movement(Decoder& decoder, AccessKind kind) {
  take_common_modifiers(decoder);
  const auto matrices = decoder.take_choice<unsigned>({{"x1", 1}, {"x2", 2}, {"x4", 4}});
  if (!matrices) Decoder::unsupported("it lacks .x1, .x2 or .x4");
  const Movement movement{decoder.take_space(), kind, *matrices, decoder.take("trans")};
  if (movement.space != AddressSpace::shared && movement.space != AddressSpace::generic) {
    Decoder::unsupported("matrices outside the block's shared memory");
  }

  const bool loads = kind == AccessKind::load;
  const Address address = decoder.address(decoder.operand(loads ? 1 : 0), movement.space);
  std::vector<Value> writes;
  std::vector<Value> reads;
  if (loads) {
    writes = decoder.write_vector(decoder.operand(0), ptx::Type::b32, *matrices);
  } else {
    reads = decoder.read_vector(decoder.operand(1), ptx::Type::b32, *matrices);
  }
  reads.insert(reads.begin(), address.base);
  const Handler run = loads ? vector_handler<MoveMatrices<AccessKind::load>>()
                            : vector_handler<MoveMatrices<AccessKind::store>>();
  decoder.emit(run, writes, reads).attach(movement).with_immediate(address.offset);
}

}  // namespace

void decode_ldmatrix(Decoder& decoder) { decode_movement(decoder, AccessKind::load); }
void decode_stmatrix(Decoder& decoder) { decode_movement(decoder, AccessKind::store); }

void decode_movmatrix(Decoder& decoder) {
  take_common_modifiers(decoder);
  const Value source = decoder.read(1, ptx::Type::b32);
  decoder.emit(handler<transpose_register>, {decoder.write(0, ptx::Type::b32)}, {source});
}

}  // namespace tilecheck::exec::tensor
