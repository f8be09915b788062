#pragma once

#include "kernels/moe_reduce_fused/moe_reduce_fused.h"

namespace tilecheck::demo {

// Takes only bf16, and no weights or scales. Faulty on purpose.
void forgetful_reduce(const kernels::MoeReduceArguments& arguments);

}  // namespace tilecheck::demo
