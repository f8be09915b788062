// The shadows of what one resident block holds: registers, shared and local memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "sim/exec/schedule/block.h"
#include "sim/exec/undefined/lane_shadows.h"
#include "sim/exec/undefined/plan.h"
#include "sim/exec/undefined/shadow_bytes.h"
#include "sim/exec/undefined/tracker.h"

namespace tilecheck::exec::undefined {

// Shadows belong to slots, so they share places just as their registers do.
class RegisterShadows {
 public:
  explicit RegisterShadows(const Plan& plan) : plan_(&plan) {}

  [[nodiscard]] bool all_defined() const { return undefined_count_ == 0; }
  [[nodiscard]] const LaneShadows& operator[](Slot slot) const {
    return all_defined() ? defined : registers_[plan_->index_of(slot)];
  }
  // Given by their indices in the plan.
  [[nodiscard]] bool all_defined(std::span<const std::uint32_t> registers, LaneMask lanes) const;

  // Replaces the shadows of these lanes. `shadows` may not be the register's own.
  void write(Slot slot, LaneMask lanes, const LaneShadows& shadows);
  void write(Slot slot, LaneMask lanes, const Shadow& shadow = {});
  void clear();

 private:
  template <class Add>
  void replace(Slot slot, LaneMask lanes, Add add);

  static inline const LaneShadows defined{};

  std::uint32_t undefined_count_ = 0;
  const Plan* plan_;
  std::vector<LaneShadows> registers_;  // empty until one is undefined
};

// A lane's part in a shuffle, vote or the like, from its arrival until it has its result.
struct Offer {
  const Op* op = nullptr;
  std::uint8_t kind = 0;
  LaneMask members = 0;
  std::uint32_t value = 0;  // the lane that a shuffle reads, or a vote
  Shadow given{};
  Shadow steering{};
  Shadow result{};
};

// Lanes that are on a detour, whose condition was undefined.
struct Doubt {
  const Plan::Join* join = nullptr;
  LaneShadows lanes{};
};

struct WarpShadow {
  RegisterShadows registers;
  std::vector<Doubt> doubts{};
  LaneMask offering = 0;
  LaneMask answered = 0;
  std::vector<Offer> offers{};           // for each lane, once one has made any
  std::unique_ptr<ShadowBytes> local{};  // lane after lane, as the stacks
  // For each lane, what its calls in progress have set aside of a routine that was already running.
  std::vector<std::vector<Shadow>> saved{};
};

class BlockShadow {
 public:
  explicit BlockShadow(Block& block);

  void start();
  // Makes these lanes' registers as they are when the routine, the index-th, is entered.
  void enter_routine(const Warp& warp, LaneMask lanes, std::size_t index);

  // See OriginTable::find_or_add.
  ValueSource& origin(SiteId site, Source source, std::uint64_t detail = 0);

  std::vector<WarpShadow> warps;
  ShadowBytes shared;
  Tracker& tracker;
  const Plan& plan;

 private:
  Block& block_;
  // Spares the tracker's lock.
  std::map<std::tuple<SiteId, Source, std::uint64_t>, ValueSource*> origins_;
};

inline WarpShadow& shadow_of(const Warp& warp) { return warp.block->shadow->warps[warp.index]; }

void report_use(const Warp& warp, SiteId site, Use use, LaneMask lanes, Tag tag);

}  // namespace tilecheck::exec::undefined
