#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/tensor/decode.h"

namespace tilecheck::exec {

InstructionFamily tensor_instructions() {
  using namespace tensor;
  static constexpr InstructionRow rows[] = {
      {"ldmatrix.sync.aligned", decode_ldmatrix, ".m8n8.b16"},
      {"stmatrix.sync.aligned", decode_stmatrix, ".m8n8.b16"},
      {"movmatrix.sync.aligned.trans", decode_movmatrix},
      {"mma.sync.aligned", decode_mma, "Every shape and type of sm_90"},
      {"mma.sp.sync.aligned", decode_sparse_mma},
      {"mma.sp::ordered_metadata.sync.aligned", decode_ordered_sparse_mma},
      {"wmma.load.sync.aligned", decode_wmma_load, "Fragments have the H100's layout"},
      {"wmma.store.d.sync.aligned", decode_wmma_store},
      {"wmma.mma.sync.aligned", decode_wmma_mma},
      {"wgmma.mma_async.sync.aligned", decode_wgmma, "Dense and sparse; needs sm_90a"},
      {"wgmma.fence.sync.aligned", decode_wgmma_fence},
      {"wgmma.commit_group.sync.aligned", decode_wgmma_commit},
      {"wgmma.wait_group.sync.aligned", decode_wgmma_wait},
  };
  return {"Tensor cores", rows};
}

}  // namespace tilecheck::exec
