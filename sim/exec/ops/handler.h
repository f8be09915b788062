// Turns a function of a Step into a Handler.
#pragma once

#include <type_traits>

#include "sim/exec/ops/step.h"

namespace tilecheck::exec {

// A body returns nothing, or this. Blocks run in parallel, so an access that another block may
// observe (an atomic, or a strong load or store, in global memory) must return commit_later,
// having done nothing, unless step.warp.committing. The op then runs again between rounds.
// A collective returns wait_for_members if some are missing; see collective.h.
enum class Outcome : std::uint8_t { done, commit_later, wait_for_members };

inline LaneMask guarded_lanes(const Op* op, const std::byte* registers, LaneMask active) {
  return active & (*reinterpret_cast<const LaneMask*>(registers + op->guard) ^ op->guard_flip);
}

inline const Op* run_next(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  return op[1].run(op + 1, warp, registers, active);
}

// The handler for `Body(const Step&)`. It is not called when no lane's guard is true.
template <auto Body>
const Op* handler(const Op* op, Warp& warp, std::byte* registers, LaneMask active) {
  if (const LaneMask lanes = guarded_lanes(op, registers, active); lanes != 0) [[likely]] {
    const Step step{*op, warp, registers, lanes};
    if constexpr (std::is_void_v<decltype(Body(step))>) {
      Body(step);
    } else if (const Outcome outcome = Body(step); outcome != Outcome::done) {
      return outcome == Outcome::commit_later ? warp.stop_until_commit(op)
                                              : warp.wait_for_members(op, lanes);
    }
  }
  return run_next(op, warp, registers, active);
}

#ifdef __x86_64__
template <class Body>
[[TILECHECK_AVX2, gnu::flatten]] const Op* avx2_handler(const Op* op, Warp& warp,
                                                        std::byte* registers, LaneMask active) {
  return handler<&Body::template run<Avx2>>(op, warp, registers, active);
}

template <class Body>
[[TILECHECK_AVX512, gnu::flatten]] const Op* avx512_handler(const Op* op, Warp& warp,
                                                            std::byte* registers, LaneMask active) {
  return handler<&Body::template run<Avx512>>(op, warp, registers, active);
}
#endif

// The handler for `template <class Isa> static Body::run(const Step&)`, compiled for the host's
// vector unit with everything that it calls inlined. Mark cold callees [[gnu::noinline]]. A host
// with no such unit gets `portable`.
template <class Body>
Handler vector_handler(Handler portable) {
#ifdef __x86_64__
  if (host_isa() == HostIsa::avx512) return avx512_handler<Body>;
  if (host_isa() == HostIsa::avx2) return avx2_handler<Body>;
#endif
  return portable;
}

template <class Body>
Handler vector_handler() {
  return vector_handler<Body>(handler<&Body::template run<Portable>>);
}

}  // namespace tilecheck::exec
