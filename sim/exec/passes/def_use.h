// Which instruction of a PTX function wrote the value that another one reads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/ptx/module.h"

namespace tilecheck::exec {

// Instructions are named by their index in the function's body, and registers by theirs. A
// register's chains are worked out when it is first asked about.
class DefUse {
 public:
  struct Block {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::vector<std::uint32_t> predecessors;
    std::uint32_t successor_count = 0;  // leaving the function counts as one
  };

  explicit DefUse(const ptx::Function& function);

  // The basic blocks, in the order of the body.
  [[nodiscard]] std::span<const Block> blocks() const { return blocks_; }

  // The write that `reader` sees on every path, if there is just one. It has no guard.
  std::optional<std::uint32_t> writer(std::uint32_t reader, std::uint32_t reg);
  // The instructions that read what `writer` wrote, each once. Nothing if one of them may see
  // another write instead, or if the function returns the register.
  std::optional<std::vector<std::uint32_t>> readers(std::uint32_t writer, std::uint32_t reg);
  [[nodiscard]] bool is_written_once(std::uint32_t reg) const {
    return chains_[reg].writes.size() == 1;
  }

 private:
  // All in the order of the body.
  struct Chains {
    std::vector<std::uint32_t> writes;
    std::vector<std::uint32_t> reads;
    bool is_returned = false;
    bool is_linked = false;
    std::vector<std::optional<std::uint32_t>> writer_of_read;
    std::vector<std::optional<std::vector<std::uint32_t>>> readers_of_write;
  };

  void find_blocks();
  void note(const ptx::Operand& operand, std::uint32_t instruction, bool is_written);
  Chains& linked(std::uint32_t reg);
  void link(Chains& chains, std::uint32_t reader);

  const ptx::Function& function_;
  std::vector<Block> blocks_;
  std::vector<std::uint32_t> block_of_;
  std::vector<Chains> chains_;
  std::vector<std::uint32_t> last_search_;  // for each block
  std::uint32_t search_ = 0;
};

}  // namespace tilecheck::exec
