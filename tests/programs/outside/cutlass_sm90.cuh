// D = alpha A B + beta C through CUTLASS's Hopper collectives.
#pragma once

#include <cutlass/cutlass.h>

#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <cutlass/util/packed_stride.hpp>

// This one needs those above.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include "tests/programs/outside/cutlass_common.cuh"

namespace tilecheck::testing {

template <int M, int N, int K>
using Shape = cute::Shape<cute::Int<M>, cute::Int<N>, cute::Int<K>>;

// A configuration derives from this and replaces what it changes.
struct Sm90Defaults {
  using A = cutlass::half_t;
  using B = cutlass::half_t;
  using C = cutlass::half_t;
  using D = cutlass::half_t;
  using Accumulator = float;
  using LayoutA = RowMajor;
  using LayoutB = ColumnMajor;
  using LayoutD = RowMajor;
  using Tile = Shape<128, 128, 64>;
  using Cluster = Shape<1, 1, 1>;
  using Mainloop = cutlass::gemm::KernelTmaWarpSpecializedCooperative;
  using Epilogue = cutlass::epilogue::TmaWarpSpecializedCooperative;
  using Scheduler = void;
  template <class Output, class Source>
  using Fusion = cutlass::epilogue::fusion::LinearCombination<Output, float, Source, float>;
  static constexpr int alignment_bytes = 16;
  // No tile divides these.
  static constexpr int m = 304, n = 272, k = 592, batches = 1;
  // Fewer than the tiles, so that a persistent block takes several.
  static constexpr int sms = 4;
};

template <class Config>
struct Sm90Gemm {
  using A = typename Config::A;
  using B = typename Config::B;
  using C = typename Config::C;
  using D = typename Config::D;
  template <class T>
  static constexpr int alignment = Config::alignment_bytes / static_cast<int>(sizeof(T));

  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, typename Config::Tile,
      typename Config::Cluster, cutlass::epilogue::collective::EpilogueTileAuto,
      typename Config::Accumulator, float, C, typename Config::LayoutD, alignment<C>, D,
      typename Config::LayoutD, alignment<D>, typename Config::Epilogue,
      typename Config::template Fusion<D, C>>::CollectiveOp;
  using Stages = cutlass::gemm::collective::StageCountAutoCarveout<static_cast<int>(
      sizeof(typename Epilogue::SharedStorage))>;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, A, typename Config::LayoutA,
      alignment<A>, B, typename Config::LayoutB, alignment<B>, typename Config::Accumulator,
      typename Config::Tile, typename Config::Cluster, Stages,
      typename Config::Mainloop>::CollectiveOp;
  using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop,
                                                      Epilogue, typename Config::Scheduler>;
  using Device = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;
};

// `adjust` may change CUTLASS's arguments before the launch.
template <class Config, class Adjust>
void run_sm90_with(Adjust adjust) {
  using Gemm = Sm90Gemm<Config>;
  using Kernel = typename Gemm::Kernel;
  constexpr int m = Config::m, n = Config::n, k = Config::k, batches = Config::batches;
  const auto a = random_operand<typename Config::A>(m * k * batches);
  const auto b = random_operand<typename Config::B>(n * k * batches);
  const auto c = random_operand<typename Config::C>(m * n * batches);
  const Array<typename Config::D> d(m * n * batches);
  const auto stride_a =
      cutlass::make_cute_packed_stride(typename Kernel::StrideA{}, {m, k, batches});
  const auto stride_b =
      cutlass::make_cute_packed_stride(typename Kernel::StrideB{}, {n, k, batches});
  const auto stride_d =
      cutlass::make_cute_packed_stride(typename Kernel::StrideD{}, {m, n, batches});

  typename Gemm::Device::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                                             {m, n, k, batches},
                                             {a.get(), stride_a, b.get(), stride_b},
                                             {{}, c.get(), stride_d, d.get(), stride_d}};
  arguments.epilogue.thread.alpha = alpha;
  arguments.epilogue.thread.beta = beta;
  arguments.hw_info.sm_count = Config::sms;
  adjust(arguments);
  launch<typename Gemm::Device>(arguments);
  report("d", d);
}

template <class Config>
void run_sm90() {
  run_sm90_with<Config>([](auto&) {});
}

}  // namespace tilecheck::testing
