#include "sim/exec/estimate/stages.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_map>

namespace tilecheck::exec::estimate {
namespace {

using events::PipeCounts;

// Level 0 waits for no load, level 1 for those of earlier stretches, and each later one for those
// of the level before.
constexpr std::uint32_t first_own_level = 2;
constexpr std::uint32_t last_level = events::Stretch::most_stages / 2 - 1;

// Rough latencies by pipe, which only choose the longest chain.
constexpr PipeCounts nominal_cycles{4, 4, 4, 8, 20, 25, 30, 30, 10};

std::uint32_t length_of(const PipeCounts& chain) {
  return std::inner_product(chain.begin(), chain.end(), nominal_cycles.begin(), 0U);
}

void add(PipeCounts& sum, const PipeCounts& more) {
  std::ranges::transform(sum, more, sum.begin(), std::plus{});
}

struct Node {
  std::vector<std::uint32_t> before;  // the instructions that it must follow
  std::uint32_t level = 0;
  std::uint32_t needed_slots = 0;
  bool needs_own_loads = false;
  bool leads_to_load = false;  // of its own level
  std::uint32_t place = 0;     // stages are in the order of their places
  PipeCounts chain{};
};

// What a value's next reader must wait for.
struct Source {
  std::vector<std::uint32_t> writers;
  std::uint32_t level = 0;
  std::uint32_t slots = 0;
  bool is_loaded = false;
};

class Scheduler {
 public:
  Scheduler(std::span<const Instruction> instructions, std::span<const std::uint32_t> load_slots)
      : instructions_(instructions), load_slots_(load_slots), nodes_(instructions.size()) {
    for (std::uint32_t index = 0; index < nodes_.size(); ++index) link(index);
    place_nodes();
  }

  void fill(events::Stretch& stretch, std::span<events::SiteUse> sites) {
    std::map<std::uint32_t, std::uint32_t> stage_at;
    for (const Node& node : nodes_) stage_at[node.place] = 0;
    std::uint32_t count = 0;
    for (auto& [place, stage] : stage_at) stage = count++;
    stretch.stages.resize(count);
    std::vector<std::uint32_t> flexible(count);
    for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
      const Instruction& instruction = instructions_[index];
      const std::uint32_t stage = stage_at[nodes_[index].place];
      add_to(stretch.stages[stage], nodes_[index], instruction.cost);
      flexible[stage] += instruction.cost.flexible;
      stretch.operations.fp32 += instruction.cost.operations.fp32;
      stretch.operations.fp64 += instruction.cost.operations.fp64;
      stretch.operations.tensor += instruction.cost.operations.tensor;
      if (!instruction.has_role(Role::branch)) {
        sites[instruction.site] = {static_cast<std::uint8_t>(stage), instruction.merged};
      }
    }
    for (std::uint32_t stage = 0; stage < count; ++stage) {
      balance(stretch.stages[stage].instructions, flexible[stage]);
    }
  }

 private:
  Source& source_of(Value value) {
    const auto [known, is_new] = sources_.try_emplace(value.id);
    if (is_new && load_slots_[value.id] != 0) known->second = {{}, 1, load_slots_[value.id]};
    return known->second;
  }

  void link(std::uint32_t index) {
    const Instruction& instruction = instructions_[index];
    Node& node = nodes_[index];
    Source result{.writers = {index}};
    for (const Value value : instruction.read) {
      const Source& source = source_of(value);
      node.before.insert(node.before.end(), source.writers.begin(), source.writers.end());
      node.level = std::max(node.level, source.level);
      result.slots |= source.slots;
      result.is_loaded |= source.is_loaded;
    }
    keep_memory_order(index);
    // An alias waits for nothing itself, and its readers wait in its place.
    if (!instruction.has_role(Role::alias)) {
      node.needed_slots = std::exchange(result.slots, 0);
      node.needs_own_loads = std::exchange(result.is_loaded, instruction.loads());
    }
    result.level =
        instruction.loads() ? std::clamp(node.level + 1, first_own_level, last_level) : node.level;
    for (const Value value : instruction.written) write(value, result, instruction.is_conditional);
  }

  void write(Value value, const Source& result, bool conditionally) {
    constexpr std::size_t most_writers = 4;
    Source& source = sources_[value.id];
    if (!conditionally) source = {};
    if (source.writers.size() == most_writers) source.writers.erase(source.writers.begin());
    source.writers.push_back(result.writers.front());
    source.level = std::max(source.level, result.level);
    source.slots |= result.slots;
    source.is_loaded |= result.is_loaded;
  }

  // An access follows the latest write that it may overlap.
  void keep_memory_order(std::uint32_t index) {
    const Role role = instructions_[index].cost.role;
    const bool is_shared = role == Role::shared_load || role == Role::shared_store;
    if (!is_shared && role != Role::load && role != Role::store && role != Role::atomic) return;
    std::optional<std::uint32_t>& last_write = is_shared ? last_shared_write_ : last_global_write_;
    if (Node& node = nodes_[index]; last_write) {
      node.before.push_back(*last_write);
      node.level = std::max(node.level, nodes_[*last_write].level);
    }
    if (role != Role::load && role != Role::shared_load) last_write = index;
  }

  // Each level has two places: for its loads and what they need, and then for the rest.
  void place_nodes() {
    bool loads_at_level_one = false;
    std::uint32_t last_place = 0;
    for (std::size_t index = nodes_.size(); index-- != 0;) {
      Node& node = nodes_[index];
      node.leads_to_load |= instructions_[index].loads();
      loads_at_level_one |= node.leads_to_load && node.level == 1;
      for (const std::uint32_t earlier : node.before) {
        nodes_[earlier].leads_to_load |= node.leads_to_load && nodes_[earlier].level == node.level;
      }
    }
    const std::uint32_t free_place = place_of_free_work(loads_at_level_one);
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      Node& node = nodes_[index];
      node.place = 2 * node.level + (node.leads_to_load ? 0 : 1);
      if (node.place == 1) node.place = free_place;
      if (instructions_[index].has_role(Role::ordering))
        node.place = std::max(node.place, last_place);
      last_place = std::max(last_place, node.place);
      for (const std::uint32_t earlier : node.before) {
        const Node& other = nodes_[earlier];
        if (other.place == node.place && length_of(other.chain) > length_of(node.chain)) {
          node.chain = other.chain;
        }
      }
      add(node.chain, instructions_[index].cost.chain);
    }
  }

  // Of what waits for no load and leads to none. A loop's counting and its branch fit between the
  // last consumers; more than that runs while the loads are on their way.
  [[nodiscard]] std::uint32_t place_of_free_work(bool loads_at_level_one) const {
    constexpr std::uint32_t little = 8;
    std::uint32_t size = 0;
    std::uint32_t level = 0;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      const Instruction& instruction = instructions_[index];
      if (!instruction.has_role(Role::alias)) level = std::max(level, node.level);
      if (node.level != 0 || node.leads_to_load) continue;
      size += instruction.cost.size() + (instruction.has_role(Role::store) ? little : 0);
    }
    if (size <= little) return 2 * level + 1;
    return loads_at_level_one ? 3 : 1;
  }

  static void add_to(events::Stage& stage, const Node& node, const Cost& cost) {
    add(stage.instructions, cost.instructions);
    if (length_of(node.chain) > length_of(stage.chain)) stage.chain = node.chain;
    stage.tensor_work += cost.tensor_work;
    stage.matrix_work += cost.matrix_work;
    stage.matrix_shared_bytes += cost.matrix_shared_bytes;
    stage.needs_own_loads |= node.needs_own_loads;
    stage.needed_slots |= node.needed_slots;
  }

  static void balance(PipeCounts& counts, std::uint32_t flexible) {
    using enum events::Pipe;
    const auto of = [&](events::Pipe pipe) -> std::uint32_t& {
      return counts[static_cast<std::size_t>(pipe)];
    };
    for (; flexible != 0; --flexible) {
      ++of(of(integer) <= of(multiply) + of(fp32) / 2 ? integer : multiply);
    }
  }

  std::span<const Instruction> instructions_;
  std::span<const std::uint32_t> load_slots_;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint32_t, Source> sources_;  // by value
  std::optional<std::uint32_t> last_global_write_;
  std::optional<std::uint32_t> last_shared_write_;
};

}  // namespace

void arrange_in_stages(std::span<const Instruction> instructions,
                       std::span<const std::uint32_t> load_slots, events::Stretch& stretch,
                       std::span<events::SiteUse> sites) {
  Scheduler(instructions, load_slots).fill(stretch, sites);
}

}  // namespace tilecheck::exec::estimate
