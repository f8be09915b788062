// What `tilecheck` and the library that it gives the dynamic loader agree on.
#pragma once

namespace tilecheck::cli {

// The environment variable that names the folder of the stand-ins.
inline constexpr const char* stand_ins_variable = "TILECHECK_STAND_INS";

}  // namespace tilecheck::cli
