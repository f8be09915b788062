#include "properties/moe_reduce_fused/case.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tilecheck::properties {
namespace {

using kernels::DType;

constexpr std::array<std::pair<bool MoeCase::*, const char*>, 7> options{{
    {&MoeCase::weighted, "topk_weights"},
    {&MoeCase::with_x_sf, "x_sf"},
    {&MoeCase::fp8_output, "e4m3 out"},
    {&MoeCase::with_sf, "sf"},
    {&MoeCase::extreme_values, "extreme values"},
    {&MoeCase::misaligned_x, "misaligned x"},
    {&MoeCase::misaligned_out, "misaligned out"},
}};

// Uniform from the first case on, where RapidCheck's own ranges start narrow.
int draw(Range range) {
  const auto wide = rc::gen::inRange<std::int64_t>(range.min, std::int64_t{range.max} + 1);
  return static_cast<int>(*rc::gen::resize(rc::kNominalSize, wide));
}

bool chance(int percent) { return draw({0, 99}) < percent; }

MoeCase draw_case(const MoeLimits& limits) {
  MoeCase c;
  c.rows = draw(limits.rows);
  // Mostly whole 16-byte packs, over up to three blocks; otherwise any length.
  c.hidden = chance(70) ? 8 * draw({1, 300}) : draw({1, 300});
  c.topk = draw(limits.topk);
  c.positions.assign(draw(limits.tokens), std::vector<std::int32_t>(c.topk));
  const int padding_percent = draw(limits.padding_percent);
  for (auto& token : c.positions) {
    for (std::int32_t& position : token) {
      const Range any_row{0, static_cast<int>(c.rows) - 1};
      position = draw(chance(padding_percent) ? limits.padding : any_row);
    }
  }
  c.input = *rc::gen::element(DType::bf16, DType::f16, DType::f32);
  c.weighted = chance(75);
  c.with_x_sf = chance(50);
  c.fp8_output = chance(50);
  c.with_sf = c.fp8_output && chance(75);
  c.extreme_values = chance(25);
  c.misaligned_x = chance(10);
  c.misaligned_out = chance(10);
  c.seed = draw({0, 999'999});
  return c;
}

// Cases that are one step simpler, the boldest steps first.
rc::Seq<MoeCase> simpler_cases(const MoeCase& original) {
  std::vector<MoeCase> simpler;
  const auto offer = [&](const auto& change) {
    MoeCase c = original;
    change(c);
    if (c != original) simpler.push_back(std::move(c));
  };
  for (std::int64_t t = 0; t < original.tokens(); ++t) {
    offer([t](MoeCase& c) { c.positions = {c.positions[t]}; });
    offer([t](MoeCase& c) { c.positions.erase(c.positions.begin() + t); });
  }
  for (std::int64_t k = 0; k < original.topk; ++k) {
    offer([k](MoeCase& c) {
      --c.topk;
      for (auto& token : c.positions) token.erase(token.begin() + k);
    });
  }
  for (std::int64_t step = original.hidden - 1; step > 0; step /= 2) {
    offer([step](MoeCase& c) { c.hidden -= step; });
  }
  for (std::int64_t step = original.rows - 1; step > 0; step /= 2) {
    offer([&](MoeCase& c) {
      c.rows -= step;
      for (auto& token : c.positions) {
        for (std::int32_t& position : token) {
          if (position >= c.rows && position < original.rows) position %= c.rows;
        }
      }
    });
  }
  for (const auto& option : options) offer([&](MoeCase& c) { c.*option.first = false; });
  offer([](MoeCase& c) { c.input = DType::bf16; });
  offer([](MoeCase& c) { c.seed = 0; });
  return rc::seq::fromContainer(std::move(simpler));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const MoeCase& c) {
  stream << "T=" << c.tokens() << " K=" << c.topk << " H=" << c.hidden << " E=" << c.rows << ", "
         << kernels::name_of(c.input);
  for (const auto& [flag, name] : options) {
    if (c.*flag) stream << ", " << name;
  }
  return stream << ", seed " << c.seed << ", token_topk_to_pos = " << rc::toString(c.positions);
}

rc::Gen<MoeCase> moe_cases(const MoeLimits& limits) {
  const auto drawn = rc::gen::exec([limits] { return draw_case(limits); });
  return rc::gen::shrink(rc::gen::noShrink(drawn), &simpler_cases);
}

}  // namespace tilecheck::properties
