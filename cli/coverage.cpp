#include "cli/coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/source_places.h"

namespace tilecheck::cli {

Coverage::Coverage(std::span<const instrument::CountedModule> modules) {
  for (const auto& [module, passes, counters_of_parts] : modules) {
    const SourcePlaces places(module);
    for (std::size_t i = 0; i < passes.size(); ++i) add(module.functions[i], passes[i], places);
  }
}

void Coverage::add(const ptx::Function& function, std::span<const instrument::Passes> passes,
                   const SourcePlaces& places) {
  std::map<std::uint64_t*, std::uint64_t> most_on_line;
  std::map<std::pair<File*, std::uint32_t>, std::uint32_t> branches_on_line;
  bool is_named = false;
  for (std::size_t index = 0; index < passes.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    const auto& [reached, taken] = passes[index];
    const std::vector<events::SourceLine> lines = places.of(function, instruction);
    if (lines.empty()) continue;
    for (const events::SourceLine& place : lines) {
      std::uint64_t& most = most_on_line[&files_[place.file].lines[place.line]];
      most = std::max(most, reached);
    }
    if (!std::exchange(is_named, true)) {
      Function& entry = files_[lines.back().file].functions[function.name];
      entry = {lines.back().line, entry.threads + passes.front().reached};
    }
    if (!taken || places.is_toolkits(function, instruction)) continue;
    File& file = files_[lines.front().file];
    const std::uint32_t ordinal = branches_on_line[{&file, lines.front().line}]++;
    Branch& branch = file.branches[{lines.front().line, function.name, ordinal}];
    branch.taken += *taken;
    branch.not_taken += reached - std::min(reached, *taken);
  }
  for (const auto& [total, most] : most_on_line) *total += most;
}

std::size_t Coverage::File::lines_hit() const {
  return std::ranges::count_if(lines, [](const auto& line) { return line.second != 0; });
}

std::size_t Coverage::File::outcomes_hit() const {
  std::size_t count = 0;
  for (const auto& [place, branch] : branches) {
    count += (branch.taken != 0 ? 1 : 0) + (branch.not_taken != 0 ? 1 : 0);
  }
  return count;
}

std::string Coverage::File::lcov() const {
  std::string text;
  std::size_t functions_hit = 0;
  for (const auto& [name, function] : functions) {
    text += fmt::format("FN:{0},{1}\nFNDA:{2},{1}\n", function.line, name, function.threads);
    functions_hit += function.threads != 0 ? 1 : 0;
  }
  text += fmt::format("FNF:{}\nFNH:{}\n", functions.size(), functions_hit);

  std::map<std::uint32_t, std::uint32_t> blocks;
  for (const auto& [place, branch] : branches) {
    const std::uint32_t line = std::get<0>(place);
    const auto shown = [reached = branch.taken + branch.not_taken != 0](std::uint64_t count) {
      return reached ? std::to_string(count) : "-";
    };
    text += fmt::format("BRDA:{0},{1},0,{2}\nBRDA:{0},{1},1,{3}\n", line, blocks[line]++,
                        shown(branch.taken), shown(branch.not_taken));
  }
  text += fmt::format("BRF:{}\nBRH:{}\n", 2 * branches.size(), outcomes_hit());

  for (const auto& [line, threads] : lines) text += fmt::format("DA:{},{}\n", line, threads);
  return text + fmt::format("LF:{}\nLH:{}\n", lines.size(), lines_hit());
}

std::string Coverage::lcov() const {
  std::string text;
  for (const auto& [name, file] : files_) {
    std::string path = name;
    std::ranges::replace_if(path, [](char c) { return c == '\n' || c == '\r'; }, '?');
    text += fmt::format("TN:\nSF:{}\n{}end_of_record\n", path, file.lcov());
  }
  return text;
}

std::string Coverage::summary() const {
  if (files_.empty()) return "no kernel has source lines; compile with -lineinfo";
  std::size_t lines = 0;
  std::size_t lines_hit = 0;
  std::size_t outcomes = 0;
  std::size_t outcomes_hit = 0;
  for (const auto& [name, file] : files_) {
    lines += file.lines.size();
    lines_hit += file.lines_hit();
    outcomes += 2 * file.branches.size();
    outcomes_hit += file.outcomes_hit();
  }
  return fmt::format("{} of {} lines, {} of {} branches", lines_hit, lines, outcomes_hit, outcomes);
}

}  // namespace tilecheck::cli
