// vector_add, row_reduce, softmax and rms_norm.
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"
#include "properties/operators/support.h"

namespace tilecheck::properties {
namespace {

using namespace kernels;

constexpr std::int64_t registers_hold = 4096;  // elements of a row, however it is aligned
constexpr double f16_subnormal = 0x1p-24;

Type any_type(Case& c) { return c.pick("type", {Type::bf16, Type::f16, Type::f32}); }

struct Rows {
  Size rows;
  Size columns;
  Tensor x;
  TensorOptions layout;
};

// The budget holds the kernel to one pass over memory.
Rows draw_rows(Case& c, Values values) {
  const Type type = any_type(c);
  const bool is_long = c.flag("long", 10);
  const Size rows = c.batch("rows", {.max = is_long ? 2 : 70, .tile = 64});
  const Size columns =
      row_length(c, "columns", is_long ? Sizes{32760, 34000, 1024} : Sizes{0, 1100, 128});
  const TensorOptions layout = any_alignment(c, type, values);
  TensorOptions once = layout;
  if (columns <= registers_hold) once.read_budget = rows * columns * size_of(type);
  return {rows, columns, c.input("x", type, {rows, columns}, once), layout};
}

void describe_vector_add(Case& c) {
  const Type type = any_type(c);
  const Size count = c.batch("count", {.max = 4200, .tile = 1024});
  const TensorOptions layout = any_alignment(c, type, {.non_finite = true});
  const Tensor a = c.input("a", type, {count}, layout);
  const Tensor b = c.input("b", type, {count}, layout);
  const Tensor out = c.output("out", type, {count}, layout);
  c.launch = [=] { vector_add({view(a), view(b), view(out)}); };
  c.reference = [=] { vector_add_reference({view(a), view(b), view(out)}); };
}
TILECHECK_BATTERY(VectorAdd, describe_vector_add, .cases = 20);

// Only the parallel sum adds in another order than the reference.
void describe_row_reduce(Case& c) {
  const auto reduction = c.pick("reduction", {Reduction::sum, Reduction::max});
  const auto threads = c.pick("threads", {RowThreads::parallel, RowThreads::serial});
  const bool exact = reduction == Reduction::max || threads == RowThreads::serial;
  const Rows in = draw_rows(c, {.non_finite = exact});
  const Tolerance tolerance{.rtol = exact ? 0 : 1e-5, .atol = exact ? 0 : 1e-6 * in.columns};
  const Tensor out =
      c.output("out", Type::f32, {in.rows}, {.tolerance = tolerance, .write_budget = 4 * in.rows});
  c.launch = [=] { row_reduce({view(in.x), view(out), reduction, threads}); };
  c.reference = [=] { row_reduce_reference({view(in.x), view(out), reduction, threads}); };
}
TILECHECK_BATTERY(RowReduce, describe_row_reduce, .cases = 16);

// Without the maximum subtracted, exp(200) would overflow, and a row far below 0 would vanish.
void describe_softmax(Case& c) {
  const double reach = c.pick("reach", {4, 200});
  const double middle = c.pick("middle", {0, -400});
  const Rows in = draw_rows(
      c, {.low = middle - reach, .high = middle + reach, .non_finite = c.flag("non_finite", 20)});
  const Type type = in.x.type();
  const Tolerance tolerance{.ulps = 1, .rtol = 2e-5, .atol = 1e-37};
  const Tensor out = c.output("out", type, {in.rows, in.columns}, within(in.layout, tolerance));
  c.launch = [=] { softmax({view(in.x), view(out)}); };
  c.reference = [=] { softmax_reference({view(in.x), view(out)}); };
}
TILECHECK_BATTERY(Softmax, describe_softmax, .cases = 12);

void describe_rms_norm(Case& c) {
  const Rows in = draw_rows(c, {});
  const Type type = in.x.type();
  const float epsilon = c.pick("epsilon", {1e-6F, 0.5F});
  const Tensor weight = c.input("weight", type, {in.columns}, in.layout);
  const Tolerance tolerance{.ulps = 1, .rtol = 1e-5, .atol = f16_subnormal};
  const Tensor out = c.output("out", type, {in.rows, in.columns}, within(in.layout, tolerance));
  c.launch = [=] { rms_norm({view(in.x), view(weight), view(out), epsilon}); };
  c.reference = [=] { rms_norm_reference({view(in.x), view(weight), view(out), epsilon}); };
}
TILECHECK_BATTERY(RmsNorm, describe_rms_norm, .cases = 12);

// A battery runs each case many times, so it has few. These reach the rarer kernels.
TEST(Rows, MatchTheirReferencesInManyCases) {
  for (const auto describe : {describe_row_reduce, describe_softmax, describe_rms_norm}) {
    check(describe, matches_reference(), {.cases = 60});
  }
}

TEST(Rows, AreReadOnceInManyCases) {
  for (const auto describe : {describe_row_reduce, describe_softmax, describe_rms_norm}) {
    check(describe, stays_within_traffic_budget(), {.cases = 60});
  }
}

}  // namespace
}  // namespace tilecheck::properties
