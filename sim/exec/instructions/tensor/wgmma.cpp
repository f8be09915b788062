// wgmma. The four warps of a warpgroup meet at each product, which then is one piece of deferred
// work. So when any one of them has waited for it, shared memory has been read for all four, which
// kernels rely on when a single thread frees a buffer.
#include <fmt/core.h>

#include <algorithm>

#include "sim/exec/instructions/tensor/decode.h"
#include "sim/exec/instructions/tensor/shared_matrix.h"
#include "sim/exec/instructions/tensor/sparse_product.h"
#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"
#include "sim/exec/schedule/cluster.h"
#include "sim/exec/undefined/matrix_rules.h"
#include "sim/exec/undefined/skipped_products.h"

namespace tilecheck::exec::tensor {
namespace {

using numerics::dot_words;
using ptx::Type;

constexpr unsigned group_warps = 4;
constexpr unsigned warp_rows = 16;

// Operands: D; C, which is D again; then these.
enum Input : std::uint8_t { scale_d_input, metadata_input, b_input, a_input };

struct GroupProduct {
  WarpProduct product;
  bool a_in_registers = false;
  bool transpose_a = false;
  bool transpose_b = false;

  bool operator==(const GroupProduct&) const = default;
  [[nodiscard]] unsigned operand(Input input) const { return 2 * product.sum_registers() + input; }
};

using GroupSteps = std::array<Step, group_warps>;

// Takes its operands from registers when it is issued, and from shared memory when it completes.
class GroupWork {
 public:
  explicit GroupWork(const GroupSteps& steps)
      : steps_(steps),
        form_(steps[0].details<GroupProduct>()),
        a_{'A', 0, group_warps * warp_rows, dot_words, form_.transpose_a},
        b_{'B', 0, form_.product.columns, form_.product.b_words(), form_.transpose_b},
        adds_c_((steps[0].predicate(form_.operand(scale_d_input)) & 1) != 0) {
    if (!form_.a_in_registers) take_descriptor(a_input, a_);
    take_descriptor(b_input, b_);
    if (undefined::is_tracked(steps[0].warp)) track_undefined();
    for (unsigned warp = 0; warp < group_warps; ++warp) {
      const auto copy = [&](unsigned operand, Lanes<std::uint32_t>& lanes) {
        std::copy_n(steps[warp].in<std::uint32_t>(operand), warp_size, lanes.begin());
      };
      copy(form_.operand(metadata_input), metadata_[warp]);
      for (unsigned r = 0; r < a_registers && form_.a_in_registers; ++r) {
        copy(form_.operand(a_input) + r, a_registers_[warp][r]);
      }
      if (steps[warp].predicate(form_.operand(scale_d_input)) != (adds_c_ ? all_lanes : 0)) {
        report_difference(steps[warp], "scale-d");
      }
    }
    if (steps[0].warp.observer != nullptr) emit_reads();
  }

  void operator()() {
    if (!form_.a_in_registers) read_a();
    alignas(64) std::array<std::uint32_t, max_columns * 2 * dot_words> b;
    b_.read(steps_[0], b.data());
    if (undefined::is_skipped(steps_[0])) return;
    for (unsigned warp = 0; warp < group_warps; ++warp) {
      Factors factors{.b = b.data(), .metadata = metadata_[warp].data(), .adds_c = adds_c_};
      for (unsigned r = 0; r < a_registers; ++r) factors.a[r] = a_registers_[warp][r].data();
      multiply(steps_[warp], form_.product, factors);
    }
  }

 private:
  static void report_difference(const Step& step, std::string_view what) {
    report_fault(
        step.warp, step.op.site, all_lanes, FaultKind::invalid_instruction,
        fmt::format("wgmma's {} must be the same in all 128 threads of the warpgroup", what));
  }

  void track_undefined() const {
    if (undefined::is_skipped(steps_[0])) {
      std::ranges::for_each(steps_, undefined::skip_results);
      return;
    }
    undefined::track_group_product(
        steps_, form_.product,
        {form_.a_in_registers ? nullptr : &a_, &b_, form_.operand(a_input),
         form_.operand(metadata_input), adds_c_});
  }

  void take_descriptor(Input input, SharedMatrix& matrix) const {
    const unsigned operand = form_.operand(input);
    matrix.descriptor = steps_[0].uniform<std::uint64_t>(operand);
    matrix.check_descriptor(steps_[0]);
    for (const Step& step : steps_) {
      const auto* lanes = step.in<std::uint64_t>(operand);
      std::uint64_t differences = 0;
      for (unsigned lane = 0; lane < warp_size; ++lane)
        differences |= lanes[lane] ^ matrix.descriptor;
      if (differences != 0) report_difference(step, fmt::format("descriptor of {}", matrix.name));
    }
  }

  // Each warp reads its own rows of A, and all of B.
  void emit_reads() const {
    for (unsigned warp = 0; warp < group_warps && !form_.a_in_registers; ++warp) {
      a_.emit_reads(steps_[warp], warp * warp_rows, warp_rows, 1);
    }
    b_.emit_reads(steps_[0], 0, b_.lines, group_warps);
  }

  void read_a() {
    std::array<std::uint32_t, group_warps * warp_rows * dot_words> words;
    a_.read(steps_[0], words.data());
    for (unsigned row = 0; row < a_.lines; ++row) {
      for (unsigned half = 0; half < 2; ++half) {
        auto& lanes = a_registers_[row / warp_rows][row / core_rows % 2 + 2 * half];
        std::memcpy(&lanes[row % core_rows * core_row_words],
                    &words[row * dot_words + half * core_row_words], core_row_bytes);
      }
    }
  }

  GroupSteps steps_;
  const GroupProduct& form_;
  SharedMatrix a_;
  SharedMatrix b_;
  bool adds_c_;
  std::array<std::array<Lanes<std::uint32_t>, a_registers>, group_warps> a_registers_;
  std::array<Lanes<std::uint32_t>, group_warps> metadata_;
};

// The product at which a warp waits for the rest of its group, if it does.
const Op* awaited_product(const Warp& warp) {
  const auto groups = warp.waiting_groups();
  return groups.size() == 1 && groups[0].wait == Wait::warpgroup ? groups[0].pc - 1 : nullptr;
}

// Called for the last warp to arrive.
void submit(const Step& last, std::span<Warp> group) {
  const auto step_of = [&](Warp& warp) {
    return &warp == &last.warp ? last
                               : Step{*awaited_product(warp), warp, warp.registers, all_lanes};
  };
  const GroupSteps steps{step_of(group[0]), step_of(group[1]), step_of(group[2]),
                         step_of(group[3])};
  const bool same = std::ranges::all_of(steps, [&](const Step& step) {
    return step.details<GroupProduct>() == last.details<GroupProduct>();
  });
  if (same) {
    // Each warp's newest work is the same, unless some of them have waited for it already.
    Ticket after = no_ticket;
    for (const Warp& warp : group) after = std::max(after, warp.matrix_groups.newest());
    const Ticket ticket = last.warp.block->cluster.async.submit(GroupWork(steps), after);
    for (Warp& warp : group) warp.matrix_groups.add(ticket, all_lanes);
  } else {
    report_fault(last.warp, last.op.site, all_lanes, FaultKind::divergence,
                 "the four warps of a warpgroup must run the same wgmma");
  }
  for (Warp& warp : group) {
    if (&warp != &last.warp) warp.release(Wait::warpgroup);
  }
}

// Returns whether the warp can go on.
bool arrive(const Step& step) {
  if (!has_whole_warp(step)) return true;
  const auto warps = step.warp.block->warps().subspan(step.warp.index / group_warps * group_warps);
  const auto group = warps.first(std::min<std::size_t>(warps.size(), group_warps));
  const auto complete = std::ranges::count(group, all_lanes, &Warp::alive);
  if (complete != group_warps) {
    report_fault(
        step.warp, step.op.site, all_lanes, FaultKind::divergence,
        fmt::format(
            "wgmma needs all four warps of its warpgroup, but only {} of them {} all 32 threads",
            complete, complete == 1 ? "has" : "have"));
    return true;
  }
  if (std::ranges::count(group, nullptr, awaited_product) > 1) return false;
  submit(step, group);
  return true;
}

const Op* issue(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  const LaneMask lanes = guarded_lanes(op, registers, active);
  if (lanes == 0 || arrive({*op, warp, registers, lanes}))
    return run_next(op, warp, registers, active);
  warp.set_aside(active, op + 1, Wait::warpgroup);
  return warp.continue_at(op + 1);
}

void commit(const Step& step) {
  step.warp.matrix_groups.commit(step.lanes);
  step.emit({.kind = events::SyncKind::commit, .queue = events::Completion::matrix_group});
}

void wait(const Step& step) {
  const auto groups = static_cast<std::uint32_t>(step.op.immediate);
  step.warp.matrix_groups.wait(step.warp.block->cluster.async, step.lanes, groups);
  note_meeting(step);
  step.emit({.kind = events::SyncKind::group_wait,
             .queue = events::Completion::matrix_group,
             .groups = groups});
}

void require_hopper_warp(Decoder& decoder) {
  decoder.require_architecture_specific_target();
  decoder.require_convergence();
}

// Whether a literal that must be one of two values is the second.
bool is_second(const ptx::Operand& operand, std::int64_t first, std::int64_t second) {
  const std::int64_t value = Decoder::integer(operand);
  if (value != first && value != second) {
    Decoder::unsupported(
        fmt::format("{} where only {} and {} have a meaning", value, first, second));
  }
  return value == second;
}

}  // namespace

void decode_wgmma(Decoder& decoder) {
  require_hopper_warp(decoder);
  const bool sparse = decoder.take("sp");
  const Shape shape = take_shape(decoder);
  const auto [d, a, b] = std::array{decoder.take_type(), decoder.take_type(), decoder.take_type()};
  GroupProduct form{.product = {take_dot_format(decoder, a, b, d), shape.n},
                    .a_in_registers = decoder.operand(1).kind == ptx::Operand::Kind::vector};
  WarpProduct& product = form.product;
  const unsigned bits = ptx::bits_of(a);
  if (shape.m != 64 || shape.n % 8 != 0 || shape.k * bits != (sparse ? 512 : 256) || bits == 4 ||
      product.format.exclusive_or) {
    refuse_shape(shape);
  }

  std::size_t next = 3;
  Value metadata = decoder.constant(Storage::word, 0);
  if (sparse) {
    metadata = decoder.read(next++, Type::b32);
    product.sparsity = decode_sparsity(decoder, product.format.a, dot_words, next++);
  }
  const Value scale_d = decoder.read(next++, Type::pred);
  if (d != Type::s32) {
    for (unsigned i = 0; i < 2; ++i)
      product.format.negate ^= is_second(decoder.operand(next++), 1, -1);
  }
  if (bits == 16) {
    if (!form.a_in_registers) form.transpose_a = is_second(decoder.operand(next++), 0, 1);
    form.transpose_b = is_second(decoder.operand(next++), 0, 1);
  }
  decoder.expect_operands(next);

  const auto sums =
      decoder.write_vector(decoder.operand(0), register_type(d), product.sum_registers());
  std::vector<Value> reads = sums;
  reads.insert(reads.end(), {scale_d, metadata, decoder.read(2, Type::b64)});
  if (form.a_in_registers) {
    const auto values = decoder.read_vector(decoder.operand(1), register_type(a), a_registers);
    reads.insert(reads.end(), values.begin(), values.end());
  } else {
    reads.push_back(decoder.read(1, Type::b64));
  }
  decoder.emit(issue, sums, reads).attach(form).defers_writes = true;
}

// It orders a warp's use of registers, which here is in order already.
void decode_wgmma_fence(Decoder& decoder) {
  require_hopper_warp(decoder);
  decoder.expect_operands(0);
}

void decode_wgmma_commit(Decoder& decoder) {
  require_hopper_warp(decoder);
  decoder.expect_operands(0);
  decoder.emit(handler<commit>, {}, {});
}

void decode_wgmma_wait(Decoder& decoder) {
  require_hopper_warp(decoder);
  decoder.expect_operands(1);
  const std::int64_t pending = Decoder::integer(decoder.operand(0));
  if (pending < 0) Decoder::unsupported("a negative number of groups");
  decoder.emit(handler<wait>, {}, {}).with_immediate(pending);
}

}  // namespace tilecheck::exec::tensor
