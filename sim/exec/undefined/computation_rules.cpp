// The rules of pure ops. Whatever is not named here gets the cautious one: if any bit that it reads
// is undefined, so is all of its result.
#include <bit>

#include "sim/exec/decode/basic_ops.h"
#include "sim/exec/undefined/probe.h"

namespace tilecheck::exec::undefined {
namespace {

using ptx::Type;

std::uint64_t number_at(const Step& step, unsigned operand, unsigned lane) {
  return step.op.info->storage[operand] == Storage::word ? step.get<std::uint32_t>(operand, lane)
                                                         : step.get<std::uint64_t>(operand, lane);
}

// Every result gets the union of effect(index, shadow) over the operands that are read.
template <class Effect>
void combine(const Step& step, Effect effect) {
  const OpInfo& info = *step.op.info;
  LaneShadows result;
  for (unsigned operand = info.writes; operand < operand_count(step); ++operand) {
    const std::uint64_t held = bits_in(info.storage[operand]);
    shadows_of(step, operand).for_each(step.lanes, [&](LaneMask lanes, const Shadow& shadow) {
      result.add(lanes, effect(operand - info.writes, Shadow{shadow.bits & held, shadow.tag}));
    });
  }
  for (unsigned operand = 0; operand < info.writes; ++operand) write_shadows(step, operand, result);
}

void copy(const Step& step, const Rule& /*rule*/) {
  combine(step, [](unsigned /*index*/, const Shadow& shadow) { return shadow; });
}

void spread(const Step& step, const Rule& rule) {
  combine(step, [&](unsigned /*index*/, const Shadow& shadow) {
    return shadow.field(0, rule.width).spread();
  });
}

// The lanes in which an operand is a defined zero.
LaneMask zeros_of(const Step& step, unsigned operand, unsigned width) {
  const LaneShadows& shadows = shadows_of(step, operand);
  LaneMask zeros = 0;
  for_each_lane(step.lanes, [&](unsigned lane) {
    if (((number_at(step, operand, lane) | shadows.at(lane).bits) & low_bits(width)) == 0) {
      zeros |= lane_bit(lane);
    }
  });
  return zeros;
}

// Of integers, which no NaN spoils: a defined zero masks the other factor. If the variant says that
// the result is the low half, its bits depend only on those at or below them.
void multiply(const Step& step, const Rule& rule) {
  LaneShadows result;
  for (unsigned operand = 1; operand < operand_count(step); ++operand) {
    const LaneShadows& shadows = shadows_of(step, operand);
    if ((shadows.lanes() & step.lanes) == 0) continue;
    const bool is_factor = operand <= 2;
    const LaneMask masked = is_factor ? zeros_of(step, 3 - operand, rule.width) : 0;
    shadows.for_each(step.lanes & ~masked, [&](LaneMask lanes, const Shadow& whole) {
      const Shadow read = whole.field(0, is_factor ? rule.width : rule.result_width);
      result.add(lanes, read.spread(rule.variant != 0 ? read.bits | -read.bits : all_bits));
    });
  }
  write_shadows(step, 0, result);
}

void spread_in_pairs(const Step& step, const Rule& rule) {
  combine(step, [&](unsigned /*index*/, const Shadow& shadow) {
    const std::uint64_t low = low_bits(rule.result_width);
    Shadow pair = shadow.field(0, rule.width).spread(low);
    return pair |= shadow.field(rule.width, rule.width).spread(low << rule.result_width);
  });
}

// The first operand gives the upper element.
void spread_into_pair(const Step& step, const Rule& rule) {
  combine(step, [&](unsigned index, const Shadow& shadow) {
    return shadow.spread(low_bits(rule.result_width) << (index == 0 ? rule.result_width : 0));
  });
}

// Of a pair, and a shift that says which element is wanted.
void spread_from_element(const Step& step, const Rule& /*rule*/) {
  const auto shift = step.uniform<std::uint32_t>(2);
  combine(step,
          [&](unsigned /*index*/, const Shadow& pair) { return pair.field(shift, 16).spread(); });
}

// Numbers that differ in a defined bit differ, whatever the other bits are.
void compare_for_equality(const Step& step, const Rule& rule) {
  const LaneShadows& a = shadows_of(step, 1);
  const LaneShadows& b = shadows_of(step, 2);
  LaneShadows result;
  for_each_lane(step.lanes & (a.lanes() | b.lanes()), [&](unsigned lane) {
    Shadow either = a.at(lane).field(0, rule.width);
    either |= b.at(lane).field(0, rule.width);
    const std::uint64_t different = number_at(step, 1, lane) ^ number_at(step, 2, lane);
    if ((different & ~either.bits & low_bits(rule.width)) == 0) {
      result.add(lane_bit(lane), either.spread());
    }
  });
  write_shadows(step, 0, result);
}

Rule of_widths(Rule::Apply apply, unsigned width, unsigned result_width = 64) {
  return {.apply = apply,
          .width = static_cast<std::uint8_t>(width),
          .result_width = static_cast<std::uint8_t>(result_width)};
}

bool is_pair(Type type) {
  return type == Type::f16x2 || type == Type::bf16x2 || type == Type::u16x2 ||
         type == Type::s16x2 || type == Type::e4m3x2 || type == Type::e5m2x2;
}

class Chooser {
 public:
  explicit Chooser(const Subject& subject)
      : subject_(subject),
        draft_(subject.draft),
        spelling_(subject.spelling),
        type_(spelling_.last_type()),
        width_(ptx::bits_of(type_)) {}

  [[nodiscard]] Rule choose() const {
    if (draft_.kind == Draft::Kind::copy || draft_.run == basic_ops::truncate() ||
        draft_.run == basic_ops::extend(false)) {
      return {.apply = copy};
    }
    if (draft_.run == basic_ops::extend(true)) return probed(Probe::moves);
    if (draft_.run == basic_ops::add(Storage::word) ||
        draft_.run == basic_ops::add(Storage::doubleword)) {
      return probed(Probe::sum);
    }
    // Logic on predicates, and selection.
    if (!draft_.read().empty() && subject_.storage_of(draft_.writes) == Storage::predicate) {
      return probed(Probe::moves);
    }
    // All that these compute is to pack and unpack.
    if (spelling_.is({"mov", "ld", "ldu", "st"})) return probed(Probe::moves);
    if (spelling_.is({"cvt"})) return for_conversion();
    if (spelling_.is({"setp", "set"})) return for_comparison();
    if (is_pair(type_)) return of_widths(spread_in_pairs, 16, 16);
    if (ptx::is_float(type_)) return cautious();
    if (subject_.storage_of(0) == Storage::predicate) return cautious();
    return for_integers();
  }

 private:
  [[nodiscard]] Rule cautious() const {
    return of_widths(spread, width_ == 8 || width_ == 16 ? width_ : 64);
  }

  [[nodiscard]] Rule probed(Probe kind, unsigned data = most_probed_data) const {
    if (draft_.operands.size() > Op::inline_operands || draft_.writes > most_probed_results) {
      return cautious();
    }
    return {.apply = probe,
            .variant = static_cast<std::uint8_t>(kind),
            .data_operands = static_cast<std::uint8_t>(data),
            .width = static_cast<std::uint8_t>(width_)};
  }

  [[nodiscard]] Rule monotone() const {
    return probed(ptx::is_signed(type_) ? Probe::signed_monotone : Probe::monotone);
  }

  [[nodiscard]] Rule for_conversion() const {
    const Type to = spelling_.first_type();
    if (spelling_.has("pack")) return of_widths(spread, 64);
    if (is_pair(to)) {
      const unsigned element = ptx::bits_of(to) / 2;
      if (!is_pair(type_) && spelling_.has("rz")) return cautious();
      if (subject_.stage != 0) return of_widths(spread_in_pairs, element, element);
      return of_widths(is_pair(type_) ? spread_in_pairs : spread_into_pair, width_ / 2, element);
    }
    if (ptx::is_float(to) || ptx::is_float(type_) || spelling_.has("sat")) return cautious();
    const bool extends_sign = ptx::is_signed(type_) && ptx::bits_of(to) > width_;
    return probed(extends_sign ? Probe::logic : Probe::moves);
  }

  [[nodiscard]] Rule for_comparison() const {
    if (is_pair(type_) && draft_.read().size() == 3) return {.apply = spread_from_element};
    if (ptx::is_float(type_) || draft_.read().size() != 2) return cautious();
    if (spelling_.has("eq") || spelling_.has("ne")) return of_widths(compare_for_equality, width_);
    return monotone();
  }

  // Compilers pack bytes by multiplying, too.
  [[nodiscard]] bool multiplies_by_power_of_two() const {
    if (draft_.read().size() != 2 || !(spelling_.has("lo") || spelling_.has("wide"))) return false;
    const ValueInfo& factor = subject_.values[draft_.read()[1]];
    return factor.origin == ValueOrigin::literal && std::has_single_bit(factor.bits);
  }

  [[nodiscard]] Rule for_integers() const {
    const Probe shifted = ptx::is_signed(type_) ? Probe::logic : Probe::moves;
    if (spelling_.is({"and", "or"})) return probed(Probe::moves);
    if (spelling_.is({"xor", "not", "lop3", "brev"})) return probed(Probe::logic);
    if (spelling_.is({"shl", "shr", "bfe", "szext"})) return probed(shifted, 1);
    if (spelling_.is({"shf", "prmt", "bfi"})) return probed(Probe::moves, 2);
    if (spelling_.is({"clz", "min", "max"})) return monotone();
    if (spelling_.has("cc") || spelling_.has("sat")) return cautious();
    if (spelling_.is({"add", "sub", "neg"})) return probed(Probe::sum);
    if (spelling_.is({"mul"}) && multiplies_by_power_of_two()) return probed(shifted, 1);
    if (!spelling_.is({"mul", "mad"})) return cautious();
    Rule rule = of_widths(multiply, width_, spelling_.has("wide") ? 2 * width_ : width_);
    rule.variant = spelling_.has("lo") ? 1 : 0;
    return rule;
  }

  const Subject& subject_;
  const Draft& draft_;
  const Spelling& spelling_;
  Type type_;
  unsigned width_;
};

}  // namespace

Rule rule_for_computation(const Subject& subject) {
  if (!subject.draft.is_pure()) return {};
  Rule rule = Chooser(subject).choose();
  rule.is_harmless = true;
  return rule;
}

}  // namespace tilecheck::exec::undefined
