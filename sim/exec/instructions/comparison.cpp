// Comparison, selection, and logic on predicates.
#include <functional>
#include <utility>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/float_rules.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

// Predicates are masks, so logic on them needs no loop over lanes.
template <class Operation>
void combine(const Step& step) {
  step.set_predicate(0, Operation{}(step.predicate(1), step.predicate(2)));
}

void invert(const Step& step) { step.set_predicate(0, ~step.predicate(1)); }

// As one op, because either destination may be the instruction's own guard.
void copy_two_predicates(const Step& step) {
  const LaneMask second = step.predicate(3);
  step.set_predicate(0, step.predicate(2));
  step.set_predicate(1, second);
}

template <class Operation>
void decode_combine(Decoder& d) {
  d.emit_operation(handler<combine<Operation>>, {d.take_type(), Type::pred, Type::pred});
}

void decode_invert(Decoder& d) { d.emit_operation(handler<invert>, {d.take_type(), Type::pred}); }

// Every comparison is one of these, which are false if an operand is a NaN, with its operands
// swapped or its result negated.
enum class Relation : U8 { equal, less, different, ordered, less_or_equal };

struct Comparison {
  Relation relation;
  bool swapped = false;
  bool negated = false;
};

template <class T, Relation R, bool Negated>
bool compare(T a, T b) {
  if constexpr (R == Relation::equal) return (a == b) != Negated;
  if constexpr (R == Relation::less) return (a < b) != Negated;
  if constexpr (std::is_floating_point_v<T>) {
    if constexpr (R == Relation::less_or_equal) return (a <= b) != Negated;
    if constexpr (R == Relation::different) return ((a < b) != (b < a)) != Negated;
    if constexpr (R == Relation::ordered) return __builtin_isunordered(a, b) == Negated;
  }
}

template <class T, Relation R>
Handler comparer(bool negated) {
  return negated ? lanewise<compare<T, R, true>>() : lanewise<compare<T, R, false>>();
}

template <class Float>
Handler float_comparer(const Comparison& comparison) {
  using enum Relation;
  constexpr std::array by_relation{comparer<Float, equal>, comparer<Float, less>,
                                   comparer<Float, different>, comparer<Float, ordered>,
                                   comparer<Float, less_or_equal>};
  return by_relation.at(static_cast<U8>(comparison.relation))(comparison.negated);
}

Comparison take_comparison(Decoder& d, Type type) {
  using enum Relation;
  constexpr bool swap = true;
  constexpr bool negate = true;
  const auto found = ptx::is_float(type)
                         ? d.take_choice<Comparison>({{"eq", {equal}},
                                                      {"ne", {different}},
                                                      {"lt", {less}},
                                                      {"le", {less_or_equal}},
                                                      {"gt", {less, swap}},
                                                      {"ge", {less_or_equal, swap}},
                                                      {"num", {ordered}},
                                                      {"equ", {different, !swap, negate}},
                                                      {"neu", {equal, !swap, negate}},
                                                      {"ltu", {less_or_equal, swap, negate}},
                                                      {"leu", {less, swap, negate}},
                                                      {"gtu", {less_or_equal, !swap, negate}},
                                                      {"geu", {less, !swap, negate}},
                                                      {"nan", {ordered, !swap, negate}}})
                         : d.take_choice<Comparison>({{"eq", {equal}},
                                                      {"ne", {equal, !swap, negate}},
                                                      {"lt", {less}},
                                                      {"lo", {less}},
                                                      {"le", {less, swap, negate}},
                                                      {"ls", {less, swap, negate}},
                                                      {"gt", {less, swap}},
                                                      {"hi", {less, swap}},
                                                      {"ge", {less, !swap, negate}},
                                                      {"hs", {less, !swap, negate}}});
  if (!found) Decoder::unsupported("it names no comparison");
  return *found;
}

template <Format F>
float element_as_float(U32 pair, U32 shift, U32 ftz) {
  const U32 bits = pair >> shift;
  return numerics::widen<F>(ftz != 0 ? F.flush(bits) : bits);
}

// The comparison of set and setp, with the predicate that may be combined with it.
class Test {
 public:
  Test(Decoder& d, Type type)
      : d_(d),
        type_(type),
        comparison_(take_comparison(d, type)),
        ftz_(ptx::is_float(type) && d.take("ftz")),
        combine_(d.take_choice<Handler>({{"and", handler<combine<std::bit_and<>>>},
                                         {"or", handler<combine<std::bit_or<>>>},
                                         {"xor", handler<combine<std::bit_xor<>>>}})) {
    d.expect_operands(combine_ ? 4 : 3);
  }

  [[nodiscard]] bool is_packed() const { return type_ == Type::f16x2 || type_ == Type::bf16x2; }

  // Of the operands or, if they are packed, of their low elements.
  Pipeline first() { return outcome(comparison_, 0); }
  // Of the high elements, or else with the opposite comparison.
  Pipeline second() {
    if (is_packed()) return outcome(comparison_, 16);
    return outcome({comparison_.relation, comparison_.swapped, !comparison_.negated}, 0);
  }

 private:
  Value operand(std::size_t index, U32 shift) {
    Pipeline value(d_, {d_.read(index, type_)});
    if (!ptx::is_float(type_) || type_ == Type::f64) return value.result();
    if (type_ == Type::f32) return ftz_ ? value.then<flushed>().result() : value.result();
    const Handler widen = element_format(type_) == numerics::f16
                              ? lanewise<element_as_float<numerics::f16>>()
                              : lanewise<element_as_float<numerics::bf16>>();
    return value
        .then(widen, Storage::word, {mode_operand(d_, shift), mode_operand(d_, ftz_ ? 1U : 0U)})
        .result();
  }

  [[nodiscard]] Handler handler_for(const Comparison& comparison) const {
    if (type_ == Type::f64) return float_comparer<double>(comparison);
    if (ptx::is_float(type_)) return float_comparer<float>(comparison);
    Handler run = nullptr;
    visit_integer<U16, S16, U32, S32, U64, S64>(type_, [&]<class T>(T) {
      run = comparison.relation == Relation::less
                ? comparer<T, Relation::less>(comparison.negated)
                : comparer<std::make_unsigned_t<T>, Relation::equal>(comparison.negated);
    });
    return run;
  }

  Pipeline outcome(const Comparison& comparison, U32 shift) {
    const bool swapped = comparison.swapped;
    Pipeline pipeline(d_, {operand(swapped ? 2 : 1, shift), operand(swapped ? 1 : 2, shift)});
    pipeline.then(handler_for(comparison), Storage::predicate);
    if (combine_) pipeline.then(*combine_, Storage::predicate, {d_.read(3, Type::pred)});
    return pipeline;
  }

  Decoder& d_;
  Type type_;
  Comparison comparison_;
  bool ftz_;
  std::optional<Handler> combine_;
};

void decode_set_predicate(Decoder& d) {
  Test test(d, d.take_type());
  const auto destinations = Decoder::elements(d.operand(0));
  if (destinations.size() == 1) {
    test.first().write_to(d.write(0, Type::pred));
    return;
  }
  if (destinations.size() != 2) Decoder::unsupported("its destination is not p or p|q");
  const std::vector<Value> outcomes{test.first().result(), test.second().result()};
  d.emit_pure(handler<copy_two_predicates>,
              {d.write(destinations[0], Type::pred), d.write(destinations[1], Type::pred)},
              outcomes);
}

template <class T>
T select(bool condition, T a, T b) {
  return condition ? a : b;
}

// Ends a pipeline that gives a predicate.
void write_selected(Decoder& d, Pipeline& condition, Type type, Value a, Value b) {
  if (ptx::bits_of(type) < 16 || ptx::bits_of(type) > 64) unsupported_type(type);
  (ptx::bits_of(type) == 64 ? condition.then<select<U64>>(a, b) : condition.then<select<U32>>(a, b))
      .write_to(d.write(0, type));
}

// True is 1.0 in a floating-point destination, and all ones in an integer one.
void decode_set(Decoder& d) {
  const Type type = d.take_type();
  Test test(d, d.take_type());
  if (ptx::bits_of(type) > 32) unsupported_type(type);
  const U32 ones = test.is_packed() ? 0xFFFF : ~0U;
  const U32 truth = ptx::is_float(type) ? static_cast<U32>(element_format(type).one()) : ones;
  const auto constant = [&](U32 bits) { return mode_operand(d, bits); };
  Value if_true = constant(truth);
  Value if_false = constant(0);
  if (test.is_packed()) {
    if_true = test.second().then<select<U32>>(constant((truth << 16) | truth), if_true).result();
    if_false = test.second().then<select<U32>>(constant(truth << 16), if_false).result();
  }
  Pipeline condition = test.first();
  write_selected(d, condition, type, if_true, if_false);
}

void decode_select(Decoder& d) {
  const Type type = d.take_type();
  d.expect_operands(4);
  Pipeline condition(d, {d.read(3, Type::pred)});
  write_selected(d, condition, type, d.read(1, type), d.read(2, type));
}

void decode_select_by_sign(Decoder& d) {
  const Type type = d.take_type();
  const Type tested = take_type_among(d, {Type::s32, Type::f32});
  d.expect_operands(4);
  Pipeline value(d, {d.read(3, tested)});
  if (tested == Type::f32 && d.take("ftz")) value.then<flushed>();
  const Value zero = mode_operand(d, 0U);
  Pipeline condition = tested == Type::f32
                           ? Pipeline(d, {zero, value.result()})
                                 .then<compare<float, Relation::less_or_equal, false>>()
                           : value.then<compare<S32, Relation::less, true>>(zero);
  write_selected(d, condition, type, d.read(1, type), d.read(2, type));
}

constexpr InstructionRow rows[] = {
    {"setp", decode_set_predicate},
    {"set", decode_set},
    {"selp", decode_select},
    {"slct", decode_select_by_sign},
    {"and.pred", decode_combine<std::bit_and<>>},
    {"or.pred", decode_combine<std::bit_or<>>},
    {"xor.pred", decode_combine<std::bit_xor<>>},
    {"not.pred", decode_invert},
};

}  // namespace

InstructionFamily comparison_instructions() {
  return {"Comparison, selection and predicates", rows};
}

}  // namespace tilecheck::exec
