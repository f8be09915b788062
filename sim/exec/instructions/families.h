// Each family of instructions is one file, which lists its rows.
#pragma once

#include "sim/exec/decode/instruction_table.h"

namespace tilecheck::exec {

InstructionFamily move_instructions();
InstructionFamily address_instructions();
InstructionFamily load_store_instructions();
InstructionFamily atomic_instructions();
InstructionFamily control_instructions();
InstructionFamily call_instructions();
InstructionFamily barrier_instructions();
InstructionFamily collective_instructions();
InstructionFamily hint_instructions();
InstructionFamily integer_instructions();
InstructionFamily bit_instructions();
InstructionFamily comparison_instructions();
InstructionFamily float_arithmetic_instructions();
InstructionFamily half_arithmetic_instructions();
InstructionFamily float_order_instructions();
InstructionFamily conversion_instructions();
InstructionFamily video_instructions();
InstructionFamily approximate_instructions();
InstructionFamily tensor_instructions();

InstructionFamily mbarrier_instructions();
InstructionFamily thread_copy_instructions();
InstructionFamily bulk_copy_instructions();
InstructionFamily tensor_copy_instructions();
InstructionFamily peer_store_instructions();
InstructionFamily proxy_instructions();

}  // namespace tilecheck::exec
