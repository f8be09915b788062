// The shadows of one register, in all lanes.
#pragma once

#include <array>
#include <vector>

#include "sim/exec/ops/op.h"
#include "sim/exec/undefined/shadow.h"

namespace tilecheck::exec::undefined {

// The undefined lanes of a register mostly have the same shadow, which is then kept once.
class LaneShadows {
 public:
  LaneShadows() = default;
  explicit LaneShadows(const std::array<Shadow, warp_size>& each) {
    for (unsigned lane = 0; lane < warp_size; ++lane) add(lane_bit(lane), each[lane]);
  }

  // Those with an undefined bit.
  [[nodiscard]] LaneMask lanes() const { return lanes_; }
  [[nodiscard]] Shadow at(unsigned lane) const {
    if ((lanes_ & lane_bit(lane)) == 0) return {};
    return each_.empty() ? common_ : each_[lane];
  }
  [[nodiscard]] bool is_everywhere(const Shadow& shadow) const {
    return lanes_ == all_lanes && each_.empty() && common_ == shadow;
  }
  // Calls visit(lanes, shadow) until it has named each of the undefined lanes among these once.
  template <class Visit>
  void for_each(LaneMask among, Visit visit) const {
    const LaneMask lanes = lanes_ & among;
    if (lanes == 0) return;
    if (each_.empty()) return visit(lanes, common_);
    for_each_lane(lanes, [&](unsigned lane) { visit(lane_bit(lane), each_[lane]); });
  }

  // Merges it into what these lanes have.
  void add(LaneMask lanes, const Shadow& shadow) {
    if (lanes == 0 || !shadow) return;
    if (lanes_ == 0) common_ = shadow;
    if (each_.empty() && common_ == shadow) {
      lanes_ |= lanes;
    } else {
      add_different(lanes, shadow);
    }
  }
  void add(LaneMask among, const LaneShadows& other) {
    other.for_each(among, [this](LaneMask lanes, const Shadow& shadow) { add(lanes, shadow); });
  }
  void remove(LaneMask lanes) {
    lanes_ &= ~lanes;
    if (lanes_ == 0) each_.clear();
  }

 private:
  [[gnu::noinline]] void add_different(LaneMask lanes, const Shadow& shadow) {
    if (each_.empty()) {
      Shadow merged = common_;
      merged |= shadow;
      if (lanes == lanes_) {
        common_ = merged;
        return;
      }
      if ((lanes & ~lanes_) == 0 && merged == common_) return;
      each_.assign(warp_size, common_);
    }
    for_each_lane(lanes, [&](unsigned lane) { (each_[lane] = at(lane)) |= shadow; });
    lanes_ |= lanes;
  }

  LaneMask lanes_ = 0;
  Shadow common_;
  std::vector<Shadow> each_;
};

}  // namespace tilecheck::exec::undefined
