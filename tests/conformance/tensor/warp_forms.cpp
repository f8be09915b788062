// The instructions that one warp executes: mma, wmma, ldmatrix, stmatrix and movmatrix.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tests/conformance/tensor/form.h"

namespace tilecheck::testing::tensor {
namespace {

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  [[nodiscard]] std::string name() const { return fmt::format("m{}n{}k{}", m, n, k); }
};

constexpr std::array layouts{"row", "col"};

// The registers of each thread for a matrix that is spread evenly over the warp.
Operand fragment(Element element, unsigned elements) {
  return {element, elements * element.bits / 32 / std::max(element.bits, 32U)};
}

Form product(const std::string& name, Operand a, Operand b, Operand c, unsigned results) {
  const unsigned rounds = c.element.exponent_bits == 0 ? 1 : 16;
  return {.name = name,
          .body = name + " $d, $a, $b, $c;",
          .a = a,
          .b = b,
          .c = c,
          .result_registers = results,
          .trials = rounds * scenario_count};
}

Form mma(Shape shape, Element a, Element b, Element c, const std::string& suffix = "",
         const std::string& opcode = "mma") {
  const Operand sums = fragment(c, shape.m * shape.n);
  return product(fmt::format("{0}.sync.aligned.{1}.row.col.{2}.{3}.{4}.{2}{5}", opcode,
                             shape.name(), c.name, a.name, b.name, suffix),
                 fragment(a, shape.m * shape.k), fragment(b, shape.k * shape.n), sums,
                 sums.registers);
}

template <class Add>
void for_each_pair(Element first, Element second, const Add& add) {
  for (const Element a : {first, second}) {
    for (const Element b : {first, second}) add(a, b);
  }
}

// Four products at once, each by eight threads.
void add_quad_pair_forms(std::vector<Form>& forms) {
  for (const char* a_layout : layouts) {
    for (const char* b_layout : layouts) {
      for (const auto& [d, c] : {std::pair{f16, f16}, {f32, f16}, {f32, f32}}) {
        forms.push_back(product(fmt::format("mma.sync.aligned.m8n8k4.{}.{}.{}.f16.f16.{}", a_layout,
                                            b_layout, d.name, c.name),
                                {f16, 2}, {f16, 2}, {c, c.bits / 4}, d.bits / 4));
        forms.back().trials = 4 * scenario_count;
      }
    }
  }
}

void add_sparse(std::vector<Form>& forms, Shape shape, Element a, Element b, Element c,
                const std::string& suffix = "") {
  // Each of a group's four threads can hold the metadata of 16 16-bit or 8-bit columns of A.
  const unsigned selectors = 64 / (a.bits >= 16 ? shape.k * a.bits / 16 : shape.k * a.bits / 8);
  for (unsigned selector = 0; selector < selectors; ++selector) {
    const bool ordered = selector % 2 == 0;
    Form form = mma(shape, a, b, c, suffix, ordered ? "mma.sp::ordered_metadata" : "mma.sp");
    form.a.registers /= 2;
    form.body = fmt::format("{} $d, $a, $b, $c, %e, {};", form.name, selector);
    form.name += fmt::format(" selector={}", selector);
    form.trials = 4 * scenario_count;
    form.draw_extras = [=](unsigned, Random& random, Extras& extras) {
      draw_metadata(a, ordered, random, extras);
    };
    forms.push_back(form);
  }
}

Operand wmma_factor(Element element, unsigned elements) {
  return element.name == "f16" ? Operand{f16, 8} : fragment(element, elements);
}

// `matrix` is "load.a", "load.b", "load.c" or "store.d".
void add_wmma_transfers(std::vector<Form>& forms, std::string_view matrix, Shape shape,
                        Element element, Operand registers) {
  const bool stores = matrix == "store.d";
  for (const std::string_view layout : layouts) {
    if (element.bits < 8 && (layout == "row") != (matrix == "load.a")) continue;
    // The stride is a constant, a register, or left out. Either way a row is 32-byte aligned.
    for (const auto& [space, operands] : {std::pair{".global", "[%global]"},
                                          {".shared", "[%shared + 64]"},
                                          {"", "[%generic + 32]"}}) {
      std::string stride;
      if (*space == '\0') stride = ", %e";
      if (std::string_view(space) == ".shared") stride = fmt::format(", {}", 1280 / element.bits);
      Form form{.name = fmt::format("wmma.{}.sync.aligned.{}.{}{}.{}", matrix, layout, shape.name(),
                                    space, element.name),
                .body = stores ? fmt::format(" {}, $c{};", operands, stride)
                               : fmt::format(" $d, {}{};", operands, stride),
                .a = {.memory_bytes = 6656},
                .c = {element.bits == 64 ? f64 : u8, stores ? registers.registers : 0},
                .result_registers = stores ? 0 : registers.registers,
                .trials = 1};
      form.body.insert(0, form.name);
      form.draw_extras = [=](unsigned, Random&, Extras& extras) {
        extras.each_thread.fill(1536 / element.bits);
      };
      forms.push_back(form);
    }
  }
}

void add_wmma_factors(std::vector<Form>& forms, Shape shape, Element element) {
  add_wmma_transfers(forms, "load.a", shape, element, wmma_factor(element, shape.m * shape.k));
  add_wmma_transfers(forms, "load.b", shape, element, wmma_factor(element, shape.k * shape.n));
}

void add_wmma_sums(std::vector<Form>& forms, Shape shape, Element element) {
  for (const char* matrix : {"load.c", "store.d"}) {
    add_wmma_transfers(forms, matrix, shape, element, fragment(element, shape.m * shape.n));
  }
}

void add_wmma_product(std::vector<Form>& forms, Shape shape, Element d, Element factor, Element c,
                      const std::string& suffix = "", const std::string& operation = "") {
  const std::string types = factor.name == "f16"
                                ? fmt::format("{}.{}", d.name, c.name)
                                : fmt::format("{0}.{1}.{1}.{2}", d.name, factor.name, c.name);
  for (const char* both_layouts : {"row.col", "col.row"}) {
    forms.push_back(product(fmt::format("wmma.mma{}.sync.aligned.{}.{}.{}{}", operation,
                                        both_layouts, shape.name(), types, suffix),
                            wmma_factor(factor, shape.m * shape.k),
                            wmma_factor(factor, shape.k * shape.n), fragment(c, shape.m * shape.n),
                            fragment(d, shape.m * shape.n).registers));
    forms.back().trials = std::min(forms.back().trials, 3 * scenario_count);
    if (factor.bits < 8) break;
  }
}

// Each thread gets the offset of a different 16-byte row.
void draw_rows(unsigned /*trial*/, Random& random, Extras& extras) {
  auto& rows = extras.each_thread;
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    rows.at(i) = i * 16;
    std::swap(rows.at(i), rows.at(random.below(i + 1)));
  }
}

}  // namespace

std::vector<Form> mma_forms() {
  std::vector<Form> forms;
  for (const unsigned k : {8U, 16U}) {
    forms.push_back(mma({16, 8, k}, f16, f16, f32));
    forms.push_back(mma({16, 8, k}, f16, f16, f16));
    forms.push_back(mma({16, 8, k}, bf16, bf16, f32));
    forms.push_back(mma({16, 8, k / 2}, tf32, tf32, f32));
    for_each_pair(e4m3, e5m2, [&](Element a, Element b) {
      for (const Element c : {f32, f16}) forms.push_back(mma({16, 8, 2 * k}, a, b, c));
    });
  }
  add_quad_pair_forms(forms);
  for (const Shape shape : {Shape{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}}) {
    for (const char* rounding : {"", ".rz", ".rm", ".rp"}) {
      forms.push_back(mma(shape, f64, f64, f64, rounding));
      forms.back().trials = 4 * scenario_count;
    }
  }
  for (const Shape shape : {Shape{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}) {
    for (const char* suffix : {"", ".satfinite"}) {
      for_each_pair(s8, u8,
                    [&](Element a, Element b) { forms.push_back(mma(shape, a, b, s32, suffix)); });
      for_each_pair(s4, u4, [&](Element a, Element b) {
        forms.push_back(mma({shape.m, 8, 2 * shape.k}, a, b, s32, suffix));
      });
    }
    for (const char* operation : {".and.popc", ".xor.popc"}) {
      forms.push_back(mma({shape.m, 8, 8 * shape.k}, b1, b1, s32, operation));
    }
  }
  return forms;
}

std::vector<Form> sparse_mma_forms() {
  std::vector<Form> forms;
  for (const unsigned k : {16U, 32U}) {
    add_sparse(forms, {16, 8, k}, f16, f16, f32);
    add_sparse(forms, {16, 8, k}, f16, f16, f16);
    add_sparse(forms, {16, 8, k}, bf16, bf16, f32);
    add_sparse(forms, {16, 8, k / 2}, tf32, tf32, f32);
    add_sparse(forms, {16, 8, 2 * k}, s8, u8, s32);
    add_sparse(forms, {16, 8, 2 * k}, u8, s8, s32, ".satfinite");
    add_sparse(forms, {16, 8, 4 * k}, s4, u4, s32);
    add_sparse(forms, {16, 8, 4 * k}, u4, s4, s32, ".satfinite");
  }
  for_each_pair(e4m3, e5m2,
                [&](Element a, Element b) { add_sparse(forms, {16, 8, 64}, a, b, f32); });
  return forms;
}

std::vector<Form> wmma_forms() {
  std::vector<Form> forms;
  for (const Shape shape : {Shape{16, 16, 16}, {8, 32, 16}, {32, 8, 16}}) {
    for (const Element element : {f16, bf16, s8}) add_wmma_factors(forms, shape, element);
    for (const Element element : {f16, f32, s32}) add_wmma_sums(forms, shape, element);
    for_each_pair(f16, f32,
                  [&](Element d, Element c) { add_wmma_product(forms, shape, d, f16, c); });
    add_wmma_product(forms, shape, f32, bf16, f32);
    add_wmma_product(forms, shape, s32, s8, s32, ".satfinite");
    add_wmma_product(forms, shape, s32, u8, s32);
  }
  struct Family {
    Shape shape;
    Element factor;
    Element sum;
  };
  for (const auto& [shape, factor, sum] : {Family{{16, 16, 8}, tf32, f32},
                                           {{8, 8, 4}, f64, f64},
                                           {{8, 8, 32}, s4, s32},
                                           {{8, 8, 128}, b1, s32}}) {
    add_wmma_factors(forms, shape, factor);
    add_wmma_sums(forms, shape, sum);
    add_wmma_product(forms, shape, sum, factor, sum, "", factor.bits == 1 ? ".xor.popc" : "");
  }
  add_wmma_product(forms, {8, 8, 4}, f64, f64, f64, ".rm");
  add_wmma_product(forms, {8, 8, 32}, s32, u4, s32, ".satfinite");
  add_wmma_product(forms, {8, 8, 128}, s32, b1, s32, "", ".and.popc");
  return forms;
}

std::vector<Form> movement_forms() {
  std::vector<Form> forms;
  for (const unsigned count : {1U, 2U, 4U}) {
    for (const char* transpose : {"", ".trans"}) {
      for (const bool generic : {false, true}) {
        const std::string modifiers = fmt::format(".sync.aligned.m8n8.x{}{}{}.b16", count,
                                                  transpose, generic ? "" : ".shared");
        const char* setup =
            generic ? "mad.wide.u32 %far, %e, 1, %generic;" : "add.u32 %near, %e, %shared;";
        const char* address = generic ? "[%far + 16]" : "[%near + 16]";
        forms.push_back({.name = "ldmatrix" + modifiers,
                         .body = fmt::format("{} ldmatrix{} $d, {};", setup, modifiers, address),
                         .a = {.memory_bytes = 2560},
                         .result_registers = count,
                         .draw_extras = draw_rows});
        forms.push_back({.name = "stmatrix" + modifiers,
                         .body = fmt::format("{} stmatrix{} {}, $a;", setup, modifiers, address),
                         .a = {.registers = count, .memory_bytes = 2560},
                         .draw_extras = draw_rows});
      }
    }
  }
  forms.push_back({.name = "movmatrix.sync.aligned.m8n8.trans.b16",
                   .body = "movmatrix.sync.aligned.m8n8.trans.b16 %d0, %a0;",
                   .a = {.registers = 1},
                   .result_registers = 1});
  return forms;
}

}  // namespace tilecheck::testing::tensor
