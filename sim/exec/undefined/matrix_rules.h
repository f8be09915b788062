// Tracking for the matrix instructions that reach memory in their own ways. See hooks.h.
#pragma once

#include <span>

#include "sim/exec/instructions/tensor/shared_matrix.h"
#include "sim/exec/instructions/tensor/warp_product.h"
#include "sim/exec/instructions/tensor/wmma_fragment.h"
#include "sim/exec/undefined/hooks.h"

namespace tilecheck::exec::undefined {

// A wgmma, whose steps have D and then C as their first operands.
struct GroupFactors {
  const tensor::SharedMatrix* a = nullptr;  // null if it is in registers, from `a_operand` on
  const tensor::SharedMatrix* b = nullptr;
  unsigned a_operand = 0;
  unsigned metadata_operand = 0;
  bool adds_c = true;
};
void track_group_product(std::span<const Step> steps, const tensor::WarpProduct& product,
                         const GroupFactors& factors);

// A wmma.load, whose registers are its first operands, or a wmma.store, whose registers follow its
// address and stride. `along`: the fragment's lines are contiguous in memory.
void track_fragment(const Step& step, const tensor::WmmaFragment& fragment, AddressSpace space,
                    bool along);

}  // namespace tilecheck::exec::undefined
