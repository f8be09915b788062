// Finds races, asynchronous hazards and order-dependent sums by happens-before. docs/races.md has
// the rules.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/finding.h"
#include "sim/check/races/copies.h"
#include "sim/events/observer.h"
#include "sim/events/order.h"
#include "sim/events/tensors.h"

namespace tilecheck::check {

// One for the life of a process, told of all work in the order in which it is simulated.
class RaceDetector final : public events::LaunchObserver {
 public:
  static constexpr std::uint64_t page_bytes = 4096;

  struct Plan {
    std::uint64_t kernel_number = 0;  // that no other kernel has ever had
    std::string kernel;
    std::uint32_t static_shared_bytes = 0;
    events::WorkOrder order;
    // For a launch that runs on several host threads, and so may have to be undone. Any of them
    // calls it with an address, once for a page of global memory, before the page is first written.
    std::function<void(std::uint64_t address)> save_page{};
    // Called once for a kernel.
    std::function<Copies()> find_copies{};
  };

  RaceDetector(const events::TensorTable& tensors, bool strict_proxy_fences);
  ~RaceDetector() override;

  // Before each launch.
  void prepare(Plan plan);
  // Whether an earlier launch of the kernel had to be run again.
  [[nodiscard]] bool prefers_one_thread(std::uint64_t kernel_number) const;
  // After a launch on several threads: its outcome is up to the host's timing, so undo it, call
  // discard_launch(), and run it on one.
  [[nodiscard]] bool must_rerun() const;
  // After a launch: whether all of it was checked. A warp may synchronise only so often.
  [[nodiscard]] bool checked_everything() const;

  void note_transfer(const events::WorkOrder& order, const events::Transfer& transfer);
  void note_release(const events::WorkOrder& order, std::string_view call, std::uint64_t address,
                    std::uint64_t bytes);
  // This work has ended for everything still to come.
  void forget(const events::TimelineClock& over);

  // Those since the last call.
  std::vector<Finding> take_findings();

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override;
  void discard_launch() override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::check
