#include "sim/exec/decode/basic_ops.h"

#include "sim/exec/ops/lanewise.h"
#include "sim/exec/schedule/cluster.h"

namespace tilecheck::exec::basic_ops {
namespace {

template <class From, class To = From>
To convert(From value) {
  return static_cast<To>(value);
}

template <class Word>
Word sum(Word a, Word b) {
  return a + b;
}

template <LaneMask Flip>
void copy_predicate(const Step& step) {
  step.set_predicate(0, step.predicate(1) ^ Flip);
}

const Op* run_jump(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  warp.charge(op->cost);
  const LaneMask taken = guarded_lanes(op, registers, active);
  if (taken == active) return warp.continue_at(op + op->immediate);
  if (taken != 0) warp.set_aside(taken, op + op->immediate);
  return warp.continue_at(op + 1);
}

const Op* run_exit(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  warp.charge(op->cost);
  if (const LaneMask lanes = guarded_lanes(op, registers, active); lanes != 0) warp.exit(lanes);
  return warp.continue_at(op + 1);
}

const Op* run_convergence(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  if (active == warp.alive() || guarded_lanes(op, registers, active) == 0) [[likely]] {
    return run_next(op, warp, registers, active);
  }
  warp.set_aside(active, op + 1, Wait::convergence);
  return warp.continue_at(op + 1);
}

void run_matrix_work(const Step& step) {
  step.warp.matrix_groups.finish_all(step.warp.block->cluster.async);
}

}  // namespace

Handler copy(Storage storage) {
  if (storage == Storage::predicate) return handler<copy_predicate<0>>;
  return storage == Storage::word ? lanewise<convert<std::uint32_t>>()
                                  : lanewise<convert<std::uint64_t>>();
}

Handler add(Storage storage) {
  return storage == Storage::word ? lanewise<sum<std::uint32_t>>() : lanewise<sum<std::uint64_t>>();
}

Handler negate_predicate() { return handler<copy_predicate<all_lanes>>; }

Handler truncate() { return lanewise<convert<std::uint64_t, std::uint32_t>>(); }

Handler extend(bool is_signed) {
  return is_signed ? lanewise<convert<std::int32_t, std::int64_t>>()
                   : lanewise<convert<std::uint32_t, std::uint64_t>>();
}

Handler jump() { return run_jump; }
Handler exit() { return run_exit; }
Handler wait_for_convergence() { return run_convergence; }
Handler finish_matrix_work() { return handler<run_matrix_work>; }

}  // namespace tilecheck::exec::basic_ops
