// The .file and .loc directives.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "sim/ptx/context.h"

namespace tilecheck::ptx {

// Each parse function starts after its directive's name.
class SourceLines {
 public:
  explicit SourceLines(Context& context) : context_(context) {}

  void parse_file();
  void parse_location();
  void start_function();
  // Of the next instruction.
  [[nodiscard]] std::optional<std::uint32_t> current() const { return current_; }

 private:
  using Position = std::array<std::uint32_t, 3>;  // file, line, column

  std::uint32_t parse_file_number();
  Position parse_position();
  std::uint32_t add(const Position& position, std::optional<std::uint32_t> inlined_at);

  Context& context_;
  std::map<std::uint32_t, std::uint32_t> files_;  // from the text's numbers to Module::files
  std::map<Position, std::uint32_t> latest_;      // to Function::locations
  std::optional<std::uint32_t> current_;
};

}  // namespace tilecheck::ptx
