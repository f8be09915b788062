// wgmma, which four warps execute together.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tests/conformance/tensor/form.h"

namespace tilecheck::testing::tensor {
namespace {

constexpr unsigned region_bytes = 20480;  // for each of A and B

// Where the descriptors put their matrices.
enum class Placement : std::uint8_t {
  canonical,    // on the swizzle pattern's boundaries
  base_offset,  // on any 128 bytes, with any base offset
  anywhere,     // on any 16 bytes, with any base offset
};

struct Wgmma {
  Element a = f16;
  Element b = f16;
  Element d = f32;
  unsigned n = 16;
  bool a_in_registers = false;
  bool transpose_a = false;
  bool transpose_b = false;
  int scale_a = 1;
  int scale_b = 1;
  const char* suffix = "";
  Placement placement = Placement::canonical;
  int selector = -1;  // of a sparse form
};

// For a matrix of `rows` along M or N, relative to the start of its region.
std::uint64_t draw_descriptor(unsigned mode, unsigned rows, bool transposed, Placement placement,
                              Random& random) {
  const unsigned pitch = std::array{16U, 128U, 64U, 32U}.at(mode);
  const bool swizzled = mode != 0;
  const bool leading_steps_rows = transposed && swizzled;
  const unsigned steps = leading_steps_rows ? (2 * rows + pitch - 1) / pitch : rows / 8;

  unsigned unit = placement == Placement::anywhere ? 16 : 128;
  const bool on_boundaries = placement == Placement::canonical;
  if (on_boundaries) unit = 8 * pitch;
  const auto multiple_up_to = [&](unsigned limit) {
    const unsigned step = limit < unit ? 128 : unit;
    return std::uint64_t{step} * (1 + random.below(limit / step));
  };
  std::uint64_t start = multiple_up_to(2048);
  if (!transposed && pitch == 128) start += std::uint64_t{32} * random.below(3);
  std::uint64_t leading = multiple_up_to(1024);
  std::uint64_t stride = multiple_up_to(12288 / steps);
  if (leading_steps_rows) std::swap(leading, stride);
  const std::uint64_t base = swizzled && !on_boundaries ? random.below(8) : 0;
  return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base << 49 |
         std::uint64_t{mode} << 62;
}

std::string trailing_operands(const Wgmma& wgmma) {
  std::string text = wgmma.selector < 0 ? "%p" : fmt::format("%e, {}, %p", wgmma.selector);
  if (wgmma.a.exponent_bits != 0) text += fmt::format(", {}, {}", wgmma.scale_a, wgmma.scale_b);
  if (wgmma.a.bits == 16) {
    if (!wgmma.a_in_registers) text += fmt::format(", {:d}", wgmma.transpose_a);
    text += fmt::format(", {:d}", wgmma.transpose_b);
  }
  return text;
}

Form form_of(const Wgmma& wgmma, unsigned trials, unsigned scenarios) {
  const bool sparse = wgmma.selector >= 0;
  const std::string instruction = fmt::format(
      "wgmma.mma_async{}.sync.aligned.m64n{}k{}.{}.{}.{}{}", sparse ? ".sp" : "", wgmma.n,
      (sparse ? 512 : 256) / wgmma.a.bits, wgmma.d.name, wgmma.a.name, wgmma.b.name, wgmma.suffix);
  const std::string operands =
      fmt::format("$d, {}, %u1, {}", wgmma.a_in_registers ? "$a" : "%u0", trailing_operands(wgmma));
  const unsigned sums = wgmma.n * wgmma.d.bits / 64;
  const char* placement =
      std::array{"canonical", "base_offset", "anywhere"}.at(static_cast<unsigned>(wgmma.placement));
  return {
      .name = fmt::format("{} {} {}", instruction, operands, placement),
      // Every fifth trial leaves the accumulator out.
      .body = fmt::format(R"(
  rem.u32 %i, %trial, 5;
  setp.ne.u32 %p, %i, 4;
  shr.u32 %i, %shared, 4;
  cvt.u64.u32 %far, %i;
  add.u64 %u0, %u0, %far;
  add.u64 %u1, %u1, %far;
  wgmma.fence.sync.aligned;
  {} {};
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;)",
                          instruction, operands),
      .a = wgmma.a_in_registers ? Operand{wgmma.a, 4} : Operand{wgmma.a, 0, region_bytes},
      .b = {wgmma.b, 0, region_bytes},
      .c = {wgmma.d, sums},
      .result_registers = sums,
      .threads = 128,
      .trials = trials,
      .scenarios = scenarios,
      .draw_extras =
          [=](unsigned trial, Random& random, Extras& extras) {
            const unsigned b_region = wgmma.a_in_registers ? 0 : region_bytes;
            extras.uniform = {
                draw_descriptor((trial + trial / 4) % 4, 64, wgmma.transpose_a, wgmma.placement,
                                random),
                draw_descriptor(trial % 4, wgmma.n, wgmma.transpose_b, wgmma.placement, random) +
                    b_region / 16};
            draw_metadata(wgmma.a, trial % 2 == 0, random, extras);
          },
  };
}

std::vector<Wgmma> every_type() {
  std::vector<Wgmma> types{{f16, f16, f32}, {f16, f16, f16}, {bf16, bf16, f32}, {tf32, tf32, f32}};
  for (const bool first : {true, false}) {
    for (const bool second : {true, false}) {
      for (const Element d : {f32, f16})
        types.push_back({first ? e4m3 : e5m2, second ? e4m3 : e5m2, d});
      for (const char* suffix : {"", ".satfinite"}) {
        types.push_back({.a = first ? s8 : u8, .b = second ? s8 : u8, .d = s32, .suffix = suffix});
      }
    }
  }
  return types;
}

void add_arithmetic(std::vector<Form>& forms, Wgmma wgmma) {
  const bool is_float = wgmma.a.exponent_bits != 0;
  forms.push_back(form_of(wgmma, is_float ? scenario_count : 5, scenario_count));
  wgmma.a_in_registers = true;
  wgmma.n = 8;
  forms.push_back(form_of(wgmma, is_float ? 4 * scenario_count : 5, scenario_count));
}

void add_layouts(std::vector<Form>& forms, Wgmma wgmma) {
  for (const bool transposed : {false, true}) {
    wgmma.transpose_a = wgmma.transpose_b = transposed;
    wgmma.n = 72;
    forms.push_back(form_of(wgmma, 16, 1));
  }
}

}  // namespace

std::vector<Form> wgmma_forms() {
  std::vector<Form> forms;
  for (const Wgmma& wgmma : every_type()) add_arithmetic(forms, wgmma);
  add_arithmetic(forms, {.a = b1, .b = b1, .d = s32, .suffix = ".and.popc"});
  add_arithmetic(forms, {.scale_a = -1});
  add_arithmetic(forms, {.a = tf32, .b = tf32, .scale_b = -1});
  add_arithmetic(forms, {.a = e4m3, .b = e5m2, .scale_a = -1});
  add_arithmetic(forms, {.a = bf16, .b = bf16, .scale_a = -1, .scale_b = -1});
  for (const Placement placement :
       {Placement::canonical, Placement::base_offset, Placement::anywhere}) {
    add_layouts(forms, {.placement = placement});
  }
  for (unsigned n = 8; n <= 256; n += 8) {
    const bool odd = n / 8 % 2 != 0;
    forms.push_back(form_of(
        {.a = bf16, .b = bf16, .n = n, .transpose_a = n % 3 != 0, .transpose_b = odd}, 4, 1));
  }
  forms.push_back(form_of({.d = f16, .n = 256, .a_in_registers = true, .transpose_b = true}, 4, 1));
  forms.push_back(form_of({.a = e4m3, .b = e4m3, .n = 256}, 4, 1));
  forms.push_back(form_of({.a = s8, .b = s8, .d = s32, .n = 256}, 4, 1));
  return forms;
}

std::vector<Form> sparse_wgmma_forms() {
  std::vector<Form> forms;
  for (Wgmma wgmma : every_type()) {
    for (wgmma.selector = 0; wgmma.selector < (wgmma.a.bits >= 16 ? 2 : 1); ++wgmma.selector) {
      add_arithmetic(forms, wgmma);
    }
  }
  add_arithmetic(forms, {.a = e5m2, .b = e4m3, .scale_b = -1, .selector = 0});
  for (const Placement placement : {Placement::canonical, Placement::anywhere}) {
    add_layouts(forms, {.placement = placement, .selector = 0});
  }
  return forms;
}

}  // namespace tilecheck::testing::tensor
