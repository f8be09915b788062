// Finds accesses that leave a bounded tensor and land in a neighbour. The executor, which knows
// only addresses, takes those for the neighbour's.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/check/finding.h"
#include "sim/events/observer.h"
#include "sim/events/tensors.h"

namespace tilecheck::check {

// For a line of PTX, the argument from which its global address is derived.
using PointerOrigins = std::map<std::uint32_t, std::uint64_t>;

// For one launch.
class Strays final : public events::LaunchObserver {
 public:
  Strays(const events::TensorTable& tensors, PointerOrigins origins, const std::string& kernel);
  ~Strays() override;

  [[nodiscard]] bool is_needed() const { return !origins_.empty(); }
  [[nodiscard]] std::vector<Finding> findings() const;

  void begin_launch(const events::LaunchShape& shape, std::span<const events::Site> sites) override;
  events::BlockObserver* begin_block(const events::BlockId& block) override;
  void end_block(const events::BlockId& block, events::BlockObserver* observer) override;
  void end_launch() override {}

 private:
  // The first of the earliest block, at one site.
  struct Stray {
    std::uint64_t ordinal = 0;
    Threads threads;
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    bool writes = false;
    std::uint64_t count = 0;
  };
  class Block;

  const events::TensorTable& tensors_;
  PointerOrigins origins_;
  const std::string& kernel_;
  std::span<const events::Site> sites_;
  std::vector<std::vector<const events::Tensor*>> homes_;  // by site: those that hold its argument
  std::map<events::SiteId, Stray> strays_;
  std::map<std::uint64_t, std::unique_ptr<Block>> blocks_;  // by ordinal
};

}  // namespace tilecheck::check
