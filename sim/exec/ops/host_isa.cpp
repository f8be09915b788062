#include "sim/exec/ops/host_isa.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tilecheck::exec {
namespace {

HostIsa best_supported() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return HostIsa::portable;
  }
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                 __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
             ? HostIsa::avx512
             : HostIsa::avx2;
#else
  return HostIsa::portable;
#endif
}

HostIsa highest_allowed() {
  const char* setting = std::getenv("TILECHECK_HOST_ISA");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "portable") return HostIsa::portable;
  return name == "avx2" ? HostIsa::avx2 : HostIsa::avx512;
}

}  // namespace

HostIsa host_isa() {
  static const HostIsa isa = std::min(best_supported(), highest_allowed());
  return isa;
}

}  // namespace tilecheck::exec
