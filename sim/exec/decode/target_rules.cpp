#include "sim/exec/decode/target_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "sim/exec/ops/faults.h"
#include "sim/exec/ops/handler.h"

namespace tilecheck::exec {
namespace {

struct Feature {
  std::string_view opcode;    // empty for any
  std::string_view modifier;  // empty for none
};

constexpr Feature hopper_features[] = {
    {"elect", ""},
    {"getctarank", ""},
    {"griddepcontrol", ""},
    {"mapa", ""},
    {"stmatrix", ""},
    {"cp", "bulk"},
    {"st", "async"},
    {"red", "async"},
    {"fence", "async"},
    {"fence", "tensormap::generic"},
    {"prefetch", "tensormap"},
    {"mbarrier", "try_wait"},
    {"mbarrier", "expect_tx"},
    {"mbarrier", "complete_tx"},
    {"", "cluster"},
    {"", "shared::cluster"},
};

void stop(const Step& step) {
  trap(step.warp, step.op.site, step.lanes, FaultKind::invalid_launch, step.details<std::string>(),
       Trap::illegal_instruction);
}

}  // namespace

void check_target(Decoder& decoder) {
  const std::uint32_t sm = decoder.module().sm;
  if (sm >= 90) return;
  const std::string& opcode = decoder.instruction().opcode;
  const auto* found = std::ranges::find_if(hopper_features, [&](const Feature& feature) {
    return (feature.opcode.empty() || feature.opcode == opcode) &&
           (feature.modifier.empty() || decoder.has(feature.modifier));
  });
  if (found == std::end(hopper_features)) return;
  decoder.emit(handler<stop>, {}, {})
      .attach(fmt::format("{}{}{} needs the target sm_90 or later, but this PTX is for sm_{}",
                          opcode, found->modifier.empty() ? "" : ".", found->modifier, sm));
}

}  // namespace tilecheck::exec
