#include "sim/exec/instructions/families.h"

#include <array>

namespace tilecheck::exec {

std::span<const InstructionFamily> instruction_families() {
  // clang-format off
  static const std::array families = {
      move_instructions(),
      address_instructions(),
      load_store_instructions(),
      atomic_instructions(),
      control_instructions(),
      call_instructions(),
      barrier_instructions(),
      collective_instructions(),
      hint_instructions(),
      integer_instructions(),
      bit_instructions(),
      comparison_instructions(),
      float_arithmetic_instructions(),
      half_arithmetic_instructions(),
      float_order_instructions(),
      conversion_instructions(),
      video_instructions(),
      approximate_instructions(),
      mbarrier_instructions(),
      thread_copy_instructions(),
      bulk_copy_instructions(),
      tensor_copy_instructions(),
      peer_store_instructions(),
      proxy_instructions(),
      tensor_instructions(),
  };
  // clang-format on
  return families;
}

}  // namespace tilecheck::exec
