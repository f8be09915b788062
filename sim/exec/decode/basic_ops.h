// The few ops that decoding itself needs, whatever the instruction.
#pragma once

#include "sim/exec/ops/op.h"

namespace tilecheck::exec::basic_ops {

Handler copy(Storage storage);
Handler add(Storage storage);
Handler negate_predicate();
// Between a word and a doubleword.
Handler truncate();
Handler extend(bool is_signed);

// Goes to the op that lies `immediate` ops away.
Handler jump();
// The lanes whose guard is true end.
Handler exit();
Handler wait_for_convergence();
Handler finish_matrix_work();

}  // namespace tilecheck::exec::basic_ops
