// Prints docs/instructions.md from the decoder's table.
#include <algorithm>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "sim/exec/decode/instruction_table.h"

namespace tilecheck::exec {
namespace {

constexpr std::string_view introduction = R"(# Instructions

<!-- Generated from the decoder's table: edit the rows, then `ninja -C build instruction-page`. -->

This page lists every PTX instruction that the simulator knows, for `sm_90a`. An entry is an opcode
and the modifiers that select it, in any order; `add.{f32,f64}` stands for two.

| Result | Meaning |
|---|---|
| Exact | It behaves as on an H100, to the last bit. [Rounding](rounding.md) gives the few exceptions that come from ptxas's optimiser |
| Unsupported | A thread that reaches it stops the launch, which names it and exits with status 67 |

An instruction that is not listed is unsupported, and so is a listed one with a modifier or operand
that the simulator does not model. [The conformance suite](../tests/conformance/README.md) compares
results with an H100's, and [Adding an instruction](adding-an-instruction.md) is the recipe for a
new one.
)";

std::string_view name_of(Fidelity fidelity) {
  return fidelity == Fidelity::exact ? "Exact" : "Unsupported";
}

// Patterns that differ only in their last modifier.
struct Entry {
  std::string_view stem;
  std::vector<std::string_view> endings;
};

// Rows with the same fidelity and note.
struct Line {
  const InstructionRow* first;
  std::vector<Entry> entries;
};

void add_pattern(std::vector<Entry>& entries, std::string_view pattern) {
  const std::size_t dot = pattern.rfind('.');
  if (dot == std::string_view::npos) {
    entries.push_back({pattern, {}});
    return;
  }
  const std::string_view stem = pattern.substr(0, dot + 1);
  auto entry = std::ranges::find(entries, stem, &Entry::stem);
  if (entry == entries.end()) entry = entries.insert(entry, {stem, {}});
  entry->endings.push_back(pattern.substr(dot + 1));
}

std::vector<Line> lines_of(const InstructionFamily& family) {
  std::vector<Line> lines;
  for (const InstructionRow& row : family.rows) {
    auto line = std::ranges::find_if(lines, [&](const Line& other) {
      return other.first->fidelity == row.fidelity && other.first->note == row.note;
    });
    if (line == lines.end()) line = lines.insert(line, {&row, {}});
    add_pattern(line->entries, row.pattern);
  }
  return lines;
}

std::string spelling(const Entry& entry) {
  std::string endings;
  for (const std::string_view ending : entry.endings) {
    endings.append(endings.empty() ? "" : ",").append(ending);
  }
  return std::string(entry.stem) + (entry.endings.size() > 1 ? '{' + endings + '}' : endings);
}

void print_page() {
  std::cout << introduction;
  for (const InstructionFamily& family : instruction_families()) {
    std::cout << "\n## " << family.title
              << "\n\n| Instructions | Result | Notes |\n|---|---|---|\n";
    for (const Line& line : lines_of(family)) {
      std::cout << '|';
      for (const Entry& entry : line.entries) std::cout << " `" << spelling(entry) << '`';
      std::cout << " | " << name_of(line.first->fidelity) << " | " << line.first->note << " |\n";
    }
  }
}

}  // namespace
}  // namespace tilecheck::exec

int main() { tilecheck::exec::print_page(); }
