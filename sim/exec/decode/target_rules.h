// Instructions that came with sm_90, in PTX whose .target is older.
#pragma once

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// ptxas would reject the module. Here, reaching such an instruction is a finding.
void check_target(Decoder& decoder);

}  // namespace tilecheck::exec
