#include "sim/exec/instructions/tensor/shared_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sim/exec/ops/faults.h"
#include "sim/exec/schedule/block.h"

namespace tilecheck::exec::tensor {
namespace {

constexpr std::uint64_t field_mask = 0x3FFF;
constexpr unsigned start_bit = 0;
constexpr unsigned leading_bit = 16;
constexpr unsigned stride_bit = 32;
constexpr unsigned base_offset_bit = 49;
constexpr unsigned swizzle_bit = 62;
constexpr std::uint64_t defined_bits = field_mask << start_bit | field_mask << leading_bit |
                                       field_mask << stride_bit | 7ULL << base_offset_bit |
                                       3ULL << swizzle_bit;

// Memory is made of atoms: eight rows of `pitch` bytes, which hold pitch / 16 core matrices side by
// side. Core (i, j) is lines 8i on, and their words 4j on; if transposed, it is stored transposed.
class Layout {
 public:
  Layout(std::uint64_t descriptor, bool transposed) : transposed_(transposed) {
    const auto bytes_at = [&](unsigned bit) {
      return static_cast<std::uint32_t>(descriptor >> bit & field_mask) * core_row_bytes;
    };
    cores_log2_ = std::array{0U, 3U, 2U, 1U}[descriptor >> swizzle_bit];
    base_offset_ = descriptor >> base_offset_bit & 7;
    start_ = bytes_at(start_bit);
    along_rows_ = bytes_at(leading_bit);
    across_rows_ = bytes_at(stride_bit);
    if (transposed && cores_log2_ == 0) std::swap(along_rows_, across_rows_);
  }

  // The offsets in the block's shared memory window of a core's eight rows.
  [[nodiscard]] std::array<std::uint32_t, core_rows> rows_of(unsigned i, unsigned j) const {
    const unsigned along = transposed_ ? i : j;
    const unsigned across = transposed_ ? j : i;
    const unsigned cores = (1U << cores_log2_) - 1;
    const std::uint32_t first = start_ + across * across_rows_ +
                                (along >> cores_log2_) * along_rows_ +
                                (along & cores) * core_row_bytes;
    std::array<std::uint32_t, core_rows> rows;
    for (unsigned row = 0; row < core_rows; ++row) {
      const std::uint32_t plain = first + (row * core_row_bytes << cores_log2_);
      // The swizzle depends on the address alone, not on the row's place in the matrix.
      rows[row] = plain ^ (((plain >> 7) - base_offset_) & cores) * core_row_bytes;
    }
    return rows;
  }

 private:
  bool transposed_;
  unsigned cores_log2_;
  unsigned base_offset_;
  std::uint32_t start_;
  std::uint32_t along_rows_;   // from an atom to the one that continues its rows
  std::uint32_t across_rows_;  // and to the one with the next eight rows
};

std::uint32_t first_offset(const Block& block) { return block.shared_start & shared_offset_mask; }

// Like any access to shared memory, it traps only beyond the last unit that a GPU allocates.
[[gnu::cold]] void report_outside(const Step& step, const SharedMatrix& matrix,
                                  std::uint32_t offset) {
  const Block& block = *step.warp.block;
  const std::uint32_t end = first_offset(block) + block.shared_bytes;
  report_fault(
      step.warp, step.op.site, all_lanes, FaultKind::out_of_bounds,
      fmt::format("the descriptor {:#018x} puts part of wgmma's matrix {} at {:#x}, outside the "
                  "block's shared memory, which is {:#x} to {:#x}",
                  matrix.descriptor, matrix.name, offset, first_offset(block), end));
  if (offset >= round_up(end, 128)) throw Trapped{Trap::illegal_address};
}

}  // namespace

// The same row of every eighth line is at a constant stride in the usual layouts, and is one event.
// Rows outside shared memory are left for read() to report.
void SharedMatrix::emit_reads(const Step& step, unsigned first_line, unsigned line_count,
                              unsigned warps) const {
  const Layout layout(descriptor, transposed);
  const Block& block = *step.warp.block;
  const std::uint32_t window = block.shared_start & ~shared_offset_mask;
  const std::uint32_t size = block.shared_bytes / core_row_bytes * core_row_bytes;
  const auto flush = [&](const events::BulkAccess& run) {
    if (run.rows != 0) step.warp.observer->on_bulk_access(run);
  };
  for (unsigned j = 0; j < line_words / core_row_words; ++j) {
    std::array<events::BulkAccess, core_rows> runs;
    runs.fill({.site = step.op.site,
               .warp = step.warp.index,
               .space = events::Space::shared,
               .mode = {.asynchronous = true, .completion = events::Completion::matrix_group},
               .row_bytes = core_row_bytes,
               .rows = 0,
               .warps = warps});
    for (unsigned i = first_line / core_rows; i < (first_line + line_count) / core_rows; ++i) {
      const auto rows = layout.rows_of(i, j);
      for (unsigned row = 0; row < core_rows; ++row) {
        if (rows[row] - first_offset(block) >= size) continue;
        events::BulkAccess& run = runs[row];
        const std::uint64_t address = window | rows[row];
        const auto distance = static_cast<std::int64_t>(address - run.base);
        if (run.rows == 1) run.row_stride = distance;
        if (run.rows == 0 || distance != run.row_stride * run.rows) {
          flush(run);
          run.base = address;
          run.rows = 0;
        }
        ++run.rows;
      }
    }
    for (const auto& run : runs) flush(run);
  }
}

void SharedMatrix::check_descriptor(const Step& step) const {
  const char* rule = nullptr;
  if ((descriptor & ~defined_bits) != 0) {
    rule =
        "bits 14-15, 30-31, 46-48 and 52-61 are reserved; an address or offset takes 14 bits, as "
        "(bytes & 0x3FFFF) >> 4";
  } else if (descriptor >> swizzle_bit == 0 && (descriptor >> base_offset_bit & 7) != 0) {
    rule = "a base offset needs a swizzle mode";
  }
  if (rule == nullptr) return;
  report_fault(step.warp, step.op.site, all_lanes, FaultKind::invalid_instruction,
               fmt::format("the descriptor {:#018x} of wgmma's matrix {} is invalid: {}",
                           descriptor, name, rule));
}

std::array<std::uint32_t, core_rows> SharedMatrix::rows_of(unsigned i, unsigned j) const {
  return Layout(descriptor, transposed).rows_of(i, j);
}

void SharedMatrix::read(const Step& step, std::uint32_t* words) const {
  const Layout layout(descriptor, transposed);
  const std::byte* const shared = step.warp.block->shared;
  const std::uint32_t first = first_offset(*step.warp.block);
  const std::uint32_t size = step.warp.block->shared_bytes / core_row_bytes * core_row_bytes;
  const std::size_t pitch = line_words;
  std::optional<std::uint32_t> farthest_outside;
  for (unsigned i = 0; i < lines / core_rows; ++i) {
    for (unsigned j = 0; j < pitch / core_row_words; ++j) {
      const auto rows = layout.rows_of(i, j);
      Core core;
      for (unsigned row = 0; row < core_rows; ++row) {
        if (rows[row] - first < size) [[likely]] {
          core[row] = load_row(shared + (rows[row] - first));
        } else {
          core[row] = CoreRow{};
          farthest_outside = std::max(farthest_outside.value_or(0), rows[row]);
        }
      }
      if (transposed) core = tensor::transposed(core);
      std::uint32_t* const to = words + i * core_rows * pitch + j * core_row_words;
      for (unsigned row = 0; row < core_rows; ++row)
        std::memcpy(to + row * pitch, &core[row], core_row_bytes);
    }
  }
  if (farthest_outside) report_outside(step, *this, *farthest_outside);
}

}  // namespace tilecheck::exec::tensor
