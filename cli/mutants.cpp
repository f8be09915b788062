#include "cli/mutants.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "cli/site_text.h"
#include "cli/source_places.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using instrument::Change;
using Fate = Mutant::Fate;

// A barrier in the toolkit's headers is the user's call. A comparison there is not theirs to test.
bool is_users(const SourcePlaces& places, const ptx::Function& function,
              const ptx::Instruction& instruction, Change change) {
  if (!places.is_toolkits(function, instruction)) return true;
  return change <= Change::drop_fence && !places.of(function, instruction).empty();
}

std::string spelling_of(const ptx::Instruction& instruction) {
  std::string text = instruction.opcode;
  for (const std::string& modifier : instruction.modifiers) text += '.' + modifier;
  return text;
}

auto order_of(const Mutant& mutant) {
  const events::SourceLine place =
      mutant.site.lines.empty() ? events::SourceLine{} : mutant.site.lines.front();
  return std::tuple(place.file, place.line, place.column, mutant.kernel, mutant.site.ptx_line);
}

std::string describe(const Mutant& mutant) {
  return fmt::format(
      "\n{}: {}\n{}  in kernel {}\n", mutant.fate == Fate::survived ? "survived" : "not reached",
      name_of(mutant.change), describe_site(mutant.site), kernel_title(mutant.kernel));
}

}  // namespace

std::vector<Mutant> mutants_of(std::span<const instrument::CountedModule> modules) {
  std::map<std::string, Mutant> by_id;
  std::map<std::string, std::set<std::string>> parts_of;
  for (const auto& [module, passes, counters_of_parts] : modules) {
    const SourcePlaces places(module);
    const std::vector<instrument::Mutation> mutations = instrument::mutations_of(module);
    for (const instrument::Mutation& mutation : mutations) {
      const ptx::Function& function = module.functions[mutation.function];
      const ptx::Instruction& instruction = function.body[mutation.instruction];
      const std::vector<instrument::Passes>& counts = passes[mutation.function];
      if (counts.front().reached == 0 ||
          !is_users(places, function, instruction, mutation.change)) {
        continue;
      }
      Mutant& mutant = by_id.try_emplace(mutation.mutant, Mutant{mutation.mutant, mutation.change})
                           .first->second;
      const bool is_reached = counts[mutation.instruction].reached != 0;
      if (mutant.instructions++ != 0 && (mutant.fate == Fate::survived || !is_reached)) continue;
      mutant.kernel = function.name;
      mutant.site = {spelling_of(instruction), instruction.ptx_line,
                     places.of(function, function.body[mutation.located])};
      mutant.fate = is_reached ? Fate::survived : Fate::not_reached;
    }
    for (const auto& [part, counters] : counters_of_parts) {
      const auto own_passes = instrument::read_probes(module, counters);
      for (const instrument::Mutation& mutation : mutations) {
        if (own_passes[mutation.function][mutation.instruction].reached == 0) continue;
        parts_of[mutation.mutant].insert(part);
      }
    }
  }
  std::vector<Mutant> mutants;
  mutants.reserve(by_id.size());
  for (auto& [id, mutant] : by_id) {
    mutant.parts = std::move(parts_of[id]);
    mutants.push_back(std::move(mutant));
  }
  std::ranges::stable_sort(mutants, {}, order_of);
  return mutants;
}

std::string title_of(const Mutant& mutant) {
  const events::Site& site = mutant.site;
  const std::string place =
      site.lines.empty() ? fmt::format("line {} of the PTX", site.ptx_line)
                         : fmt::format("{}:{}", short_path(site.lines[0].file), site.lines[0].line);
  return printable(fmt::format("{}: {} ({})", place, name_of(mutant.change), site.instruction));
}

std::string mutants_text(std::span<const Mutant> mutants) {
  std::string text;
  for (const Mutant& mutant : mutants) {
    if (!mutant.is_killed()) text += describe(mutant);
  }
  const auto count = [&](Fate fate) { return std::ranges::count(mutants, fate, &Mutant::fate); };
  text += fmt::format("\ntilecheck: {}: {} killed, {} survived, {} not reached\n",
                      counted(mutants.size(), "mutant"),
                      std::ranges::count_if(mutants, &Mutant::is_killed), count(Fate::survived),
                      count(Fate::not_reached));
  return printable(std::move(text));
}

}  // namespace tilecheck::cli
