// Which allocations launches touch, and whether a GPU need give the same result as they did here.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/check/finding.h"
#include "sim/events/observer.h"
#include "sim/exec/executor.h"

namespace tilecheck::runtime {

class Footprint final : public events::LaunchObserver {
 public:
  struct Marks {
    std::vector<std::string> kernels;
    std::set<std::uint64_t> read;  // the bases of regions
    std::set<std::uint64_t> written;
    std::string excuse;  // the first reason why a GPU may give another result
    bool has_finding = false;
  };

  // The process's. Until the first take() it notes nothing, and costs nothing.
  static Footprint& instance();
  Marks take();

  // The observer for one launch, or null.
  events::LaunchObserver* observer_of(const exec::Kernel& kernel, const exec::DeviceMemory& memory);
  void note(const exec::LaunchResult& result);
  // Whether or not it is waived.
  void note(check::Kind kind);

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override;

 private:
  class Block;

  // What a kernel's text says, with that of the functions that it calls.
  struct Reading {
    std::set<std::uint32_t> ordering_atomics;  // PTX lines of those that can tell who came first
    std::string excuse;
  };
  static Reading read_text_of(const exec::Kernel& kernel);

  Footprint();
  ~Footprint() override;
  void excuse(std::string reason);

  bool is_wanted_ = false;
  Marks marks_;
  std::map<std::uint64_t, Reading> readings_;  // by the kernel's serial number
  // Of the running launch.
  const exec::DeviceMemory* memory_ = nullptr;
  const Reading* reading_ = nullptr;
  std::span<const events::Site> sites_;
  std::uint64_t blocks_to_come_ = 0;
  std::map<std::uint64_t, std::unique_ptr<Block>> blocks_;  // by ordinal
};

}  // namespace tilecheck::runtime
