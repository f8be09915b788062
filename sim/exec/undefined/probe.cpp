#include "sim/exec/undefined/probe.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tilecheck::exec::undefined {
namespace {

using Values = Lanes<std::uint64_t>;

Values load(const std::byte* from, Storage storage) {
  Values values;
  if (storage == Storage::predicate) {
    const LaneMask mask = *reinterpret_cast<const LaneMask*>(from);
    for (unsigned lane = 0; lane < warp_size; ++lane) values[lane] = mask >> lane & 1;
  } else if (storage == Storage::word) {
    std::copy_n(reinterpret_cast<const std::uint32_t*>(from), warp_size, values.begin());
  } else {
    std::memcpy(values.data(), from, sizeof values);
  }
  return values;
}

// Sets the undefined bits of a register as `pattern` has them.
void force(std::byte* to, Storage storage, const LaneShadows& shadows, LaneMask among,
           std::uint64_t pattern) {
  shadows.for_each(among, [&](LaneMask lanes, const Shadow& shadow) {
    if (storage == Storage::predicate) {
      LaneMask& mask = *reinterpret_cast<LaneMask*>(to);
      mask = (pattern & 1) != 0 ? mask | lanes : mask & ~lanes;
      return;
    }
    const auto set = [&]<class Word>(Word* words) {
      for_each_lane(lanes, [&](unsigned lane) {
        words[lane] = static_cast<Word>((words[lane] & ~shadow.bits) | (pattern & shadow.bits));
      });
    };
    storage == Storage::word ? set(reinterpret_cast<std::uint32_t*>(to))
                             : set(reinterpret_cast<std::uint64_t*>(to));
  });
}

bool has_whole_bytes(std::uint64_t bits) { return (bits & all_bits / 0xFF) * 0xFF == bits; }

// The op, with registers of its own.
class Trials {
 public:
  Trials(const Step& step, const Rule& rule)
      : step_(step), info_(*step.op.info), kind_(static_cast<Probe>(rule.variant)), op_(step.op) {
    op_.guard = true_slot;
    op_.guard_flip = 0;
    std::memcpy(&registers_[true_slot], &all_lanes, sizeof all_lanes);
    for (unsigned operand = 0; operand < operand_count(step); ++operand) {
      op_.slots[operand] = first_free_slot + static_cast<Slot>(operand) * spacing;
      std::memcpy(at(operand), step.in<std::byte>(operand), bytes_of(info_.storage[operand]));
      const bool is_data = operand >= info_.writes && operand - info_.writes < rule.data_operands;
      if (is_data && (shadows_of(step, operand).lanes() & step.lanes) != 0) {
        varied_[count_++] = operand;
      }
    }
    const std::uint64_t least = kind_ == Probe::signed_monotone ? 1ULL << (rule.width - 1) : 0;
    for (unsigned trial = 0; count_ != 0 && trial < 1U << count_; ++trial) run(trial, least);
  }

  [[nodiscard]] LaneShadows shadows_of_result(unsigned result) const {
    LaneShadows shadows;
    for (unsigned i = 0; i < count_; ++i) {
      Values changed{};  // by this operand alone
      for (unsigned trial = 0; trial < 1U << count_; ++trial) {
        if ((trial >> i & 1) != 0) continue;
        const Values& low = results_[trial][result];
        const Values& high = results_[trial | 1U << i][result];
        for (unsigned lane = 0; lane < warp_size; ++lane) changed[lane] |= low[lane] ^ high[lane];
      }
      const bool is_condition = info_.storage[varied_[i]] == Storage::predicate;
      shadows_of(step_, varied_[i]).for_each(step_.lanes, [&](LaneMask lanes, const Shadow& from) {
        while (lanes != 0) {
          const std::uint64_t bits = changed[first_lane(lanes)];
          LaneMask same = 0;
          for_each_lane(lanes,
                        [&](unsigned lane) { same |= changed[lane] == bits ? lane_bit(lane) : 0; });
          shadows.add(same, consequence(from, bits, is_condition));
          lanes &= ~same;
        }
      });
    }
    return shadows;
  }

 private:
  static constexpr Slot spacing = bytes_of(Storage::doubleword);

  std::byte* at(unsigned operand) { return &registers_[op_.slots[operand]]; }

  void run(unsigned trial, std::uint64_t least) {
    for (unsigned i = 0; i < count_; ++i) {
      force(at(varied_[i]), info_.storage[varied_[i]], shadows_of(step_, varied_[i]), step_.lanes,
            (trial >> i & 1) != 0 ? ~least : least);
    }
    run_alone(op_, step_.warp, registers_.data(), step_.lanes);
    for (unsigned result = 0; result < info_.writes; ++result) {
      results_[trial][result] = load(at(result), info_.storage[result]);
    }
  }

  [[nodiscard]] Shadow consequence(const Shadow& from, std::uint64_t changed,
                                   bool is_condition) const {
    if (kind_ == Probe::sum) return {changed | from.bits, from.tag.computed()};
    if (kind_ >= Probe::monotone) return Shadow{changed, from.tag}.spread();
    const bool is_copy = kind_ == Probe::moves && !is_condition && has_whole_bytes(changed);
    return {changed, is_copy ? from.tag : from.tag.computed()};
  }

  const Step& step_;
  const OpInfo& info_;
  Probe kind_;
  unsigned count_ = 0;
  std::array<unsigned, most_probed_data> varied_{};
  Op op_;
  alignas(64) std::array<std::byte, first_free_slot + Op::inline_operands * spacing> registers_;
  std::array<std::array<Values, most_probed_results>, 1U << most_probed_data> results_;
};

}  // namespace

void probe(const Step& step, const Rule& rule) {
  const unsigned writes = step.op.info->writes;
  std::array<LaneShadows, most_probed_results> results;
  LaneMask undefined_data = 0;
  for (unsigned operand = writes; operand < operand_count(step); ++operand) {
    const LaneShadows& shadows = shadows_of(step, operand);
    if (operand - writes < rule.data_operands) {
      undefined_data |= shadows.lanes();
      continue;
    }
    shadows.for_each(step.lanes, [&](LaneMask lanes, const Shadow& shadow) {
      for (LaneShadows& result : results) result.add(lanes, shadow.field(0, 32).spread());
    });
  }
  if ((undefined_data & step.lanes) != 0) {
    const Trials trials(step, rule);
    for (unsigned i = 0; i < writes; ++i) results[i].add(all_lanes, trials.shadows_of_result(i));
  }
  for (unsigned i = 0; i < writes; ++i) write_shadows(step, i, results[i]);
}

}  // namespace tilecheck::exec::undefined
