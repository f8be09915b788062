#include "tests/support/matrix_values.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace tilecheck::testing::tensor {
namespace {

int between(int low, int high, Random& random) {
  return low + static_cast<int>(random.below(static_cast<std::uint32_t>(high - low + 1)));
}

unsigned fraction_bits(Element element) { return element.bits - 1 - element.exponent_bits; }
int bias(Element element) { return (1 << (element.exponent_bits - 1)) - 1; }
int least_exponent(Element element) { return 1 - bias(element); }
// e4m3 has no infinity, and uses that exponent for numbers.
int greatest_exponent(Element element) { return bias(element) + (element.name == "e4m3" ? 1 : 0); }

std::uint64_t draw_special(Element element, std::uint64_t fraction, Random& random) {
  const std::uint64_t infinity = ((1ULL << element.exponent_bits) - 1) << fraction_bits(element);
  const std::array choices{infinity,     infinity,     infinity,         infinity | fraction,
                           infinity + 1, infinity - 1, std::uint64_t{1}, infinity | (infinity - 1)};
  return choices.at(random.below(choices.size()));
}

std::uint64_t draw_magnitude(Element element, const Spread& spread, Random& random) {
  const std::uint64_t chances = random.next();
  if ((chances & 0xFF) < spread.zeros) return 0;

  const std::uint64_t one = 1ULL << fraction_bits(element);
  std::uint64_t fraction = random.next() & (one - 1);
  if ((chances >> 8 & 0xFF) < spread.specials) return draw_special(element, fraction, random);
  if (spread.fraction == Spread::Fraction::full) fraction |= one - 2;
  if (spread.fraction == Spread::Fraction::extreme) {
    fraction = std::array<std::uint64_t, 8>{0, 0, 0, 0, 0, 1, one / 2, one - 1}.at(fraction % 8);
  }

  const int least = least_exponent(element);
  const auto limit = [&](int exponent) {
    return std::clamp(exponent, least - static_cast<int>(fraction_bits(element)),
                      greatest_exponent(element));
  };
  const int low = limit(spread.exponent - spread.width);
  const int high = limit(spread.exponent + spread.width);
  const int exponent =
      spread.ends_only ? low + (high - low) * between(0, 1, random) : between(low, high, random);
  if (exponent < least) return (one | fraction) >> (least - exponent);
  if (exponent > bias(element) && fraction == one - 1) --fraction;  // e4m3's NaN
  return static_cast<std::uint64_t>(exponent + bias(element)) * one | fraction;
}

// Most accumulators are close enough to a limit for some order of summing to pass it.
std::uint64_t draw_accumulator(Random& random) {
  const std::uint32_t distance = random.below(2U << random.below(20));
  return std::array<std::uint64_t, 3>{0x7FFFFFFF - distance, 0x80000000 + distance, random.next()}
      .at(random.below(3));
}

// Gives A and B exponents that they can hold, and that add up to `sum` if any do.
void aim_products(int sum, Element a, Element b, Spreads& spreads, Random& random) {
  const auto within_a = [&](int exponent) {
    return std::clamp(exponent, least_exponent(a), greatest_exponent(a));
  };
  spreads.a.exponent =
      between(within_a(sum - greatest_exponent(b)), within_a(sum - least_exponent(b)), random);
  spreads.b.exponent = sum - spreads.a.exponent;
  spreads.c.exponent = sum;
}

// A product on which the rounding of the smallest result turns, and far smaller ones that tip it
// unless the hardware has dropped them.
void aim_at_last_place(Element c, Spreads& spreads, Random& random) {
  const bool rounds_to_nearest = c.bits == 16;
  const int place =
      least_exponent(c) - static_cast<int>(fraction_bits(c)) - (rounds_to_nearest ? 1 : 0);
  const auto aim = [&](int high, unsigned zeros) {
    const int width = (rounds_to_nearest ? 5 : 2) + between(0, 1, random);
    return Spread{high - width, width, Spread::Fraction::extreme, zeros, 0, 128, true};
  };
  spreads.a = aim(place / 2, 200);
  spreads.b = aim(place - place / 2, 64);
  spreads.c.zeros = 256;
}

}  // namespace

Spreads draw_spreads(Scenario scenario, Element a, Element b, Element c, Random& random) {
  Spreads spreads;
  if (a.exponent_bits == 0) return spreads;
  const auto set_all = [&](auto Spread::* field, auto value) {
    spreads.a.*field = spreads.b.*field = spreads.c.*field = value;
  };
  const auto some_zeros = [&] { return std::array{0U, 0U, 128U, 230U}.at(random.below(4)); };

  switch (scenario) {
    case Scenario::narrow:
      spreads.c.exponent = between(-2, 4, random);
      break;
    case Scenario::wide:
      set_all(&Spread::width, between(3, 14, random));
      break;
    case Scenario::whole_range:
      set_all(&Spread::width, 2000);
      spreads.a.zeros = some_zeros();
      break;
    case Scenario::cancelling:
      set_all(&Spread::width, 0);
      set_all(&Spread::fraction, Spread::Fraction::extreme);
      spreads.a.zeros = some_zeros();
      spreads.c = {.exponent = -between(0, 28, random), .width = 3, .zeros = some_zeros()};
      break;
    case Scenario::mostly_zero:
      spreads.a = {.width = greatest_exponent(a), .zeros = 230};
      spreads.b = {.width = greatest_exponent(b), .zeros = some_zeros()};
      spreads.c = {.width = 2000, .zeros = 128};
      break;
    case Scenario::underflow:
      aim_products(least_exponent(c) - between(-4, static_cast<int>(fraction_bits(c)) + 6, random),
                   a, b, spreads, random);
      spreads.a.zeros = some_zeros();
      spreads.c.zeros = 128;
      break;
    case Scenario::overflow:
      aim_products(greatest_exponent(c) - between(-1, 6, random), a, b, spreads, random);
      spreads.a.zeros = some_zeros();
      spreads.c.exponent = greatest_exponent(c);
      spreads.c.fraction = Spread::Fraction::extreme;
      break;
    case Scenario::specials:
      set_all(&Spread::specials, 2U << random.below(4));
      set_all(&Spread::zeros, 30U);
      spreads.c.specials = 60;
      break;
    case Scenario::signed_zeros:
      spreads.a = {.zeros = 256, .negatives = 254};
      spreads.b = {.zeros = some_zeros(), .negatives = random.below(2) == 0 ? 2U : 254U};
      spreads.c = {.exponent = least_exponent(c), .width = 30, .zeros = 160};
      break;
    case Scenario::subnormal_factors:
      spreads.a = {.exponent = least_exponent(a) - between(0, 8, random), .width = 3};
      spreads.b = {.exponent = between(-bias(b) / 8, bias(b), random), .width = 6};
      spreads.c = {.exponent = spreads.a.exponent + spreads.b.exponent, .width = 12, .zeros = 64};
      break;
    case Scenario::carries:
      set_all(&Spread::width, 0);
      set_all(&Spread::fraction, Spread::Fraction::full);
      set_all(&Spread::negatives, random.below(2) * 256);
      spreads.b.negatives = 0;
      spreads.c.width = 2;
      break;
    case Scenario::large_addend:
      aim_products(-between(0, 14, random), a, b, spreads, random);
      spreads.c = {.exponent = 8, .width = 7, .fraction = Spread::Fraction::extreme};
      break;
    case Scenario::last_place:
      aim_at_last_place(c, spreads, random);
      break;
  }
  return spreads;
}

void fill(std::span<std::byte> bytes, Element element, const Spread& spread, Random& random) {
  const bool any_bits = element.exponent_bits == 0 && element.bits < 32;
  const std::size_t step = any_bits ? 4 : element.bits / 8;
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    std::uint64_t value = 0;
    if (any_bits) {
      value = random.next();
    } else if (element.exponent_bits == 0) {
      value = draw_accumulator(random);
    } else {
      const std::uint64_t sign = (random.next() & 0xFF) < spread.negatives ? 1 : 0;
      value = draw_magnitude(element, spread, random) | sign << (element.bits - 1);
    }
    std::memcpy(&bytes[at], &value, step);
  }
}

}  // namespace tilecheck::testing::tensor
