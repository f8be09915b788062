// Copies of the program's device memory, which show what each launch changes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "nightly/capture/format.h"
#include "nightly/capture/target.h"

namespace tilecheck::nightly {

class Mirrors {
 public:
  // Larger allocations are listed, but not copied.
  Mirrors(const Target& target, std::uint64_t largest) : target_(target), largest_(largest) {}

  [[nodiscard]] bool takes(std::uint64_t bytes) const { return bytes <= largest_; }
  // An allocation is known by its number in the section.
  void add(std::uint64_t address, std::uint64_t bytes);
  void add_variable(std::uint64_t address, std::uint64_t bytes, const std::string& name,
                    bool is_constant);
  void remove(std::uint64_t address) { mirrors_.erase(address); }
  void remove_all() { mirrors_.clear(); }
  void mark_unordered(std::uint64_t address, std::uint64_t entries, std::uint64_t entry_bytes);
  // Names the allocations afresh, since the targets may have run different things so far.
  void begin_section();
  // From now on nothing is copied.
  void stop_copying() { largest_ = 0; }

  // The device must be idle for both, and `after` takes what `before` gave.
  [[nodiscard]] std::vector<Buffer> before();
  void after(std::vector<Buffer>& buffers, const Footprint& footprint);

 private:
  struct Entries {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;  // of each
  };
  struct Mirror {
    std::string name;
    std::uint64_t bytes = 0;
    std::uint64_t birth = 0;  // 0 for a variable
    bool is_constant = false;
    std::string contents{};  // in whole words; empty until it is first read
    std::uint64_t digest = 0;
    std::uint64_t portable_digest = 0;
    std::map<std::uint64_t, Entries> unordered{};  // by offset
  };

  // Says whether it has changed, and if so leaves the earlier contents in `scratch_`.
  bool refresh(std::uint64_t address, Mirror& mirror);
  [[nodiscard]] std::uint64_t portable_digest_of(const Mirror& mirror) const;

  const Target& target_;
  std::uint64_t largest_;
  std::map<std::uint64_t, Mirror> mirrors_;  // by address
  std::uint64_t births_ = 0;
  std::uint64_t births_before_section_ = 0;
  std::string scratch_;
};

}  // namespace tilecheck::nightly
