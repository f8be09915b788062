// %tid, %ctaid and the other registers that hold still while a thread runs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sim/exec/ops/op.h"

namespace tilecheck::exec {

class Block;
struct Launch;

enum class Varies : std::uint8_t {
  by_launch,
  by_thread,  // with its place in the cluster, whichever cluster that is
  by_block,
};

struct ThreadContext {
  const Launch& launch;
  const Block* block = nullptr;  // null for what varies by launch
  std::uint32_t thread = 0;      // in its block
};

struct SpecialRegister {
  std::string_view name;
  Varies varies;
  std::uint64_t (*value)(const ThreadContext&);
  Storage storage = Storage::word;
};

// Cooperative groups of more than a warp meet in a piece of the shared memory that the system
// keeps.
inline constexpr std::string_view group_scratch_register = "%reserved_smem_offset_1";
inline constexpr std::uint32_t group_scratch_offset = 288;
inline constexpr std::uint32_t group_scratch_bytes = 288;

// Not PTX's, but read in the same way.
inline constexpr std::string_view shared_start_register = "start of shared memory";
inline constexpr std::string_view parameters_register = "address of the parameters";

std::span<const SpecialRegister> special_registers();
std::optional<std::uint32_t> find_special_register(std::string_view name);

}  // namespace tilecheck::exec
