// The warps that are on the SMs, each part of the way through its stream.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/devices/profile.h"
#include "sim/memory/calendar.h"
#include "sim/memory/memory_port.h"
#include "sim/memory/resident_block.h"
#include "sim/memory/stretch_cost.h"
#include "sim/stream/trace.h"

namespace tilecheck::memory {

// Every warp has a rough clock, which its arithmetic and its waits advance, and the earliest warp
// goes next. The clocks only decide the order of accesses: sim/timing predicts time.
class ResidentWarps {
 public:
  ResidentWarps(const devices::Profile& device, MemoryPort& port, Ledger& ledger);

  // A place holds one cluster, and its blocks have the slots from place * cluster size on.
  void begin_launch(const stream::LaunchRecord& launch, std::uint32_t places);
  void load(std::uint32_t slot, std::uint32_t sm, const stream::BlockStream& stream);
  void start(std::uint32_t place, Cycles time);

  // Goes on by one tick, and appends the places whose warps have all ended.
  void advance(std::vector<std::uint32_t>& left);

  [[nodiscard]] bool is_idle() const { return running_warps_ == 0; }
  [[nodiscard]] Cycles now() const { return calendar_.now(); }

 private:
  static constexpr std::uint32_t none = ~0U;

  // When each of a warp's latest groups of asynchronous work ends.
  struct Groups {
    std::array<Cycles, 8> ends{};
    std::uint32_t count = 0;
  };
  struct AsynchronousWork {
    Cycles copies_end = 0;
    Cycles matrix_end = 0;
    Groups copies;
    Groups matrices;
  };
  struct alignas(64) Warp {
    Cycles time = 0;
    Cycles loads_end = 0;
    const std::uint32_t* next = nullptr;  // of its steps
    const std::uint32_t* end = nullptr;
    const AccessPlan* plans = nullptr;  // its block's
    std::uint32_t slot = 0;
    std::uint32_t stretch = none;
    std::uint32_t loading_slots = 0;
    std::uint32_t next_waiter = none;  // at the same meeting
    std::uint16_t sm = 0;
    std::uint8_t prepared = 0;  // of its next accesses, whose data the host is fetching
    std::uint8_t stage = 0;
    std::uint8_t turns = 0;  // of an unrolled loop, since it last waited
    bool is_waiting = false;
    bool has_asynchronous_work = false;
  };
  struct Meeting {
    Cycles time = 0;
    std::uint32_t missing = 0;
    std::uint32_t first_waiter = none;
  };
  struct Block {
    std::vector<Meeting> meetings;
    ResidentBlock stream;
  };
  struct Flag {
    std::uint32_t writes = 0;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> waiters;  // and the writes they need
  };
  // The oldest block on an SM goes ahead of the others' work.
  struct Pipe {
    Queue oldest;
    Queue all;

    Cycles serve(Cycles arrival, Cycles duration, bool goes_first) {
      const Cycles end = all.serve(arrival, duration);
      return goes_first ? oldest.serve(arrival, duration) : end;
    }
  };
  struct Quarter {
    Pipe pipes;
    Pipe matrix;
  };
  struct Sm {
    std::array<Quarter, 4> quarters;
    std::uint32_t oldest_slot = 0;
    std::vector<std::uint32_t> slots;  // the oldest first
  };

  void break_waits();
  void prepare_accesses(Warp& warp);
  bool run(std::uint32_t id);
  void leave(std::uint32_t place);
  void enter(std::uint32_t id, std::uint32_t stretch);
  void leave_stretch(Warp& warp, std::uint32_t next) const;
  static void await_loads(Warp& warp);
  std::uint32_t access(std::uint32_t id, const stream::Step& step);
  bool synchronize(std::uint32_t id, const stream::Step& step);
  void arrive(Meeting& meeting, Cycles time);
  bool await(Meeting& meeting, std::uint32_t id);
  void wake(std::uint32_t id, Cycles time);
  AsynchronousWork& work_of(std::uint32_t id);

  devices::Pacing pacing_;
  MemoryPort& port_;
  Ledger& ledger_;
  std::shared_ptr<const stream::KernelRecord> kernel_;
  std::vector<StretchCost> costs_;
  std::uint32_t cluster_blocks_ = 1;
  std::uint32_t block_warps_ = 1;
  std::uint32_t resident_warps_ = 1;
  std::vector<Block> blocks_;           // by slot
  std::vector<Warp> warps_;             // by slot and index
  std::vector<AsynchronousWork> work_;  // likewise
  std::vector<std::uint32_t> running_;  // warps, by place
  std::size_t running_warps_ = 0;
  std::vector<Sm> sms_;
  std::unordered_map<std::uint32_t, Flag> flags_;
  Calendar calendar_;
  std::vector<std::uint32_t> due_;  // scratch
  PseudoRandom random_;
};

}  // namespace tilecheck::memory
