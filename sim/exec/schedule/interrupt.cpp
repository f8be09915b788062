#include "sim/exec/schedule/interrupt.h"

namespace tilecheck::exec {

std::atomic<bool>& interrupt_flag() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

}  // namespace tilecheck::exec
