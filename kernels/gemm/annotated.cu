#include "kernels/common/dispatch.cuh"
#include "kernels/gemm/annotated.cuh"

namespace tilecheck::kernels::gemm_parts {
namespace {

using Tuning = AnnotatedTuning;

void launch_any_type(const GemmArguments& arguments, const Schedule& schedule,
                     cudaStream_t stream) {
  with_16_bit_type(arguments.a.dtype,
                   [&]<class T>() { launch_annotated<T, Tuning>(arguments, schedule, stream); });
}

}  // namespace

const Kernel annotated{.tile = {Tuning::edge, Tuning::edge, Tuning::depth},
                       .panel = Tuning::panel,
                       .workers_per_pair_of_sms = 2 * Tuning::blocks_per_sm,
                       .launch = launch_any_type};

}  // namespace tilecheck::kernels::gemm_parts
