// The video instructions. The H100 has no unit for most of them, and ptxas's sequences depart from
// the PTX manual in the corners marked here. This follows ptxas.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "sim/exec/instructions/families.h"
#include "sim/exec/instructions/operation.h"

namespace tilecheck::exec {
namespace {

using ptx::Type;

enum class Operation : U8 {
  add,
  subtract,
  average,
  distance,
  minimum,
  maximum,
  compare,
  shift_left,
  shift_right,
  multiply_add
};
enum class Secondary : U8 { none, add, minimum, maximum };

// Which fields of a register an operand means: `.b3` is {8, {3}}, and `.h10` is {16, {0, 1}}.
struct Selector {
  U32 width = 32;
  std::vector<U32> fields{0};
  bool is_signed = false;

  [[nodiscard]] S64 max() const { return (S64{1} << (is_signed ? width - 1 : width)) - 1; }
  [[nodiscard]] S64 min() const { return is_signed ? -max() - 1 : 0; }
  [[nodiscard]] U32 mask(U32 field) const { return (~0U >> (32 - width)) << (field * width); }

  [[nodiscard]] S64 read(U64 bits, std::size_t index = 0) const {
    const U64 top = (bits >> (fields[index] * width)) << (64 - width);
    return is_signed ? static_cast<S64>(top) >> (64 - width)
                     : static_cast<S64>(top >> (64 - width));
  }
};

// The outcomes for which a comparison holds.
constexpr U32 if_less = 1;
constexpr U32 if_equal = 2;
constexpr U32 if_greater = 4;

struct Video {
  Operation operation = Operation::add;
  Secondary secondary = Secondary::none;
  Selector d, a, b;
  bool saturates = false;
  U32 holds = 0;       // of vset
  bool wraps = false;  // of a shift
  // Of vmad.
  bool plus_one = false;
  bool negates_product = false;
  bool negates_c = false;
  U32 scale = 0;
};

S64 sign_extended(S64 value, int width) { return (value << (64 - width)) >> (64 - width); }

S64 primary(const Video& video, S64 a, S64 b) {
  const S64 shift = video.wraps ? b & 31 : std::min<S64>(b, 32);
  switch (video.operation) {
    case Operation::add:
      return a + b;
    case Operation::subtract:
      return a - b;
    case Operation::average:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::distance:
      return std::abs(a - b);
    case Operation::minimum:
      return std::min(a, b);
    case Operation::maximum:
      return std::max(a, b);
    case Operation::compare:
      return (video.holds & (a < b ? if_less : a == b ? if_equal : if_greater)) != 0 ? 1 : 0;
    case Operation::shift_left:
      return a << (shift & 63);
    case Operation::shift_right:
      return a >> (shift & 63);
    case Operation::multiply_add:
      break;
  }
  return 0;
}

bool is_shift(const Video& video) {
  return video.operation == Operation::shift_left || video.operation == Operation::shift_right;
}

S64 saturated(const Video& video, S64 value) {
  // ptxas: a shift saturates to 32 bits, even if it is merged into a byte or a half.
  const Selector d{.width = is_shift(video) ? 32 : video.d.width, .is_signed = video.d.is_signed};
  value = sign_extended(value, 34);  // the manual's intermediate width
  // ptxas: for a byte or a half, what is negative counts as too large.
  if (d.width < 32) return static_cast<S64>(std::min<U64>(value, d.max()));
  // ptxas: only shifts have an upper limit for u32.
  if (!d.is_signed && video.operation != Operation::shift_left) return std::max<S64>(value, 0);
  return std::clamp(value, d.min(), d.max());
}

U32 scalar(const Video& video, U32 a, U32 b, U32 c) {
  S64 value = primary(video, video.a.read(a), video.b.read(b));
  if (video.saturates) value = saturated(video, value);
  const auto bits = static_cast<U32>(value);
  if (video.d.width < 32) {
    const U32 field = video.d.fields[0];
    // ptxas: .h1 takes the result's upper half.
    const U32 placed = video.d.width == 16 ? bits : bits << (8 * field);
    return (placed & video.d.mask(field)) | (c & ~video.d.mask(field));
  }
  if (video.secondary == Secondary::none) return bits;
  if (video.secondary == Secondary::add) return bits + c;

  // ptxas: a saturated shift, a sum or a difference is an s32 here, and a u32 destination compares
  // with no signs.
  if ((is_shift(video) && video.saturates) || video.operation == Operation::add ||
      video.operation == Operation::subtract) {
    value = sign_extended(value, 32);
  }
  const bool is_less =
      video.d.is_signed ? value < static_cast<S32>(c) : static_cast<U64>(value) < c;
  return is_less == (video.secondary == Secondary::minimum) ? bits : c;
}

// ptxas: whole words count as signed whatever their types, and the sum has 64 bits.
U32 multiply_add(const Video& video, U32 a, U32 b, U32 c) {
  const S64 product = sign_extended(video.a.read(a), 32) * sign_extended(video.b.read(b), 32);
  const S64 addend = static_cast<S32>(c);
  const S64 sum = (video.negates_product ? -product : product) +
                  (video.negates_c ? -addend : addend) + (video.plus_one ? 1 : 0);
  const bool is_signed =
      video.a.is_signed || video.b.is_signed || video.negates_product || video.negates_c;
  const S64 scaled =
      is_signed ? sum >> video.scale : static_cast<S64>(static_cast<U64>(sum) >> video.scale);
  const Selector result{.is_signed = is_signed};
  return static_cast<U32>(video.saturates ? std::clamp(scaled, result.min(), result.max())
                                          : scaled);
}

U32 simd(const Video& video, U32 a, U32 b, U32 c) {
  const U64 both = (U64{b} << 32) | a;
  for (const U32 field : video.d.fields) {
    S64 value = primary(video, video.a.read(both, field), video.b.read(both, field));
    if (video.saturates) value = std::clamp(value, video.d.min(), video.d.max());
    const auto bits = static_cast<U32>(value);
    const U32 mask = video.d.mask(field);
    c = video.secondary == Secondary::add
            ? c + bits
            : (c & ~mask) | ((bits << (field * video.d.width)) & mask);
  }
  return c;
}

template <auto Function>
void run(const Step& step) {
  const auto& video = step.details<Video>();
  for_each_lane(step.lanes, [&](unsigned lane) {
    step.set(
        0, lane,
        Function(video, step.get<U32>(1, lane), step.get<U32>(2, lane), step.get<U32>(3, lane)));
  });
}

// `usual` is the selector of an operand that names none. A source of a SIMD instruction selects as
// many fields, among those of both sources; a destination selects any of its own.
Selector selector_of(const ptx::Operand& operand, const std::string& usual, bool is_source) {
  const bool is_named = operand.kind == ptx::Operand::Kind::reg && !operand.name.empty();
  const std::string& name = is_named ? operand.name : usual;
  if (name.empty()) return {};
  Selector selector{.width = name[0] == 'b' ? 8U : 16U, .fields = {}};
  for (auto digit = name.rbegin(); digit != name.rend() - 1; ++digit)
    selector.fields.push_back(*digit - '0');

  const bool is_simd = !usual.empty();
  const U32 field_count = (is_simd && is_source ? 64 : 32) / selector.width;
  const bool has_right_shape =
      is_simd ? name[0] == usual[0] && (!is_source || name.size() == usual.size())
              : name.size() == 2;
  if (!has_right_shape ||
      std::ranges::any_of(selector.fields, [&](U32 field) { return field >= field_count; })) {
    Decoder::unsupported("the selector ." + name + " does not fit it");
  }
  return selector;
}

void take_modifiers(Decoder& d, Video& video) {
  const auto take_signedness = [&] {
    return ptx::is_signed(take_type_among(d, {Type::u32, Type::s32}));
  };
  if (video.operation != Operation::compare) video.d.is_signed = take_signedness();
  video.a.is_signed = take_signedness();
  video.b.is_signed = take_signedness();
  if (video.operation == Operation::compare) video.d.is_signed = video.a.is_signed;
  video.saturates = d.take("sat");
  if (video.operation == Operation::multiply_add) {
    video.plus_one = d.take("po");
    video.scale = d.take_choice<U32>({{"shr7", 7}, {"shr15", 15}}).value_or(0);
    return;
  }
  video.secondary =
      d.take_choice<Secondary>(
           {{"add", Secondary::add}, {"min", Secondary::minimum}, {"max", Secondary::maximum}})
          .value_or(Secondary::none);
  if (is_shift(video)) {
    video.wraps = !d.take("clamp") && d.take("wrap");
  }
  if (video.operation == Operation::compare) {
    const auto holds = d.take_choice<U32>({{"eq", if_equal},
                                           {"ne", if_less | if_greater},
                                           {"lt", if_less},
                                           {"le", if_less | if_equal},
                                           {"gt", if_greater},
                                           {"ge", if_greater | if_equal}});
    if (!holds) Decoder::unsupported("it names no comparison");
    video.holds = *holds;
  }
}

Value whole_register(Decoder& d, std::size_t index) {
  ptx::Operand operand = d.operand(index);
  if (operand.kind == ptx::Operand::Kind::reg) operand.name.clear();
  operand.negated = false;
  return index == 0 ? d.write(operand, Type::b32) : d.read(operand, Type::b32);
}

void decode_video(Decoder& d, Operation operation, U32 lanes) {
  const std::string low = lanes == 4 ? "b3210" : lanes == 2 ? "h10" : "";
  const std::string high = lanes == 4 ? "b7654" : lanes == 2 ? "h32" : "";
  Video video{.operation = operation,
              .d = selector_of(d.operand(0), low, false),
              .a = selector_of(d.operand(1), low, true),
              .b = selector_of(d.operand(2), high, true)};
  take_modifiers(d, video);
  const bool multiplies = operation == Operation::multiply_add;
  const bool reads_c = multiplies || video.secondary != Secondary::none || video.d.width < 32;
  if (reads_c || d.operand_count() != 4) d.expect_operands(reads_c ? 4 : 3);
  if (multiplies) {
    video.negates_product = d.operand(1).negated != d.operand(2).negated;
    video.negates_c = d.operand(3).negated;
  }
  const Handler body = multiplies   ? handler<run<multiply_add>>
                       : lanes == 1 ? handler<run<scalar>>
                                    : handler<run<simd>>;
  const std::vector sources{whole_register(d, 1), whole_register(d, 2),
                            reads_c ? whole_register(d, 3) : mode_operand(d, 0U)};
  d.emit_pure(body, {whole_register(d, 0)}, sources).attach(std::move(video));
}

template <Operation Which, U32 Lanes = 1>
void decode(Decoder& d) {
  decode_video(d, Which, Lanes);
}

constexpr InstructionRow rows[] = {
    {"vadd", decode<Operation::add>},
    {"vsub", decode<Operation::subtract>},
    {"vabsdiff", decode<Operation::distance>},
    {"vmin", decode<Operation::minimum>},
    {"vmax", decode<Operation::maximum>},
    {"vset", decode<Operation::compare>},
    {"vshl", decode<Operation::shift_left>},
    {"vshr", decode<Operation::shift_right>},
    {"vmad", decode<Operation::multiply_add>},
    {"vadd2", decode<Operation::add, 2>},
    {"vsub2", decode<Operation::subtract, 2>},
    {"vavrg2", decode<Operation::average, 2>},
    {"vabsdiff2", decode<Operation::distance, 2>},
    {"vmin2", decode<Operation::minimum, 2>},
    {"vmax2", decode<Operation::maximum, 2>},
    {"vset2", decode<Operation::compare, 2>},
    {"vadd4", decode<Operation::add, 4>},
    {"vsub4", decode<Operation::subtract, 4>},
    {"vavrg4", decode<Operation::average, 4>},
    {"vabsdiff4", decode<Operation::distance, 4>},
    {"vmin4", decode<Operation::minimum, 4>},
    {"vmax4", decode<Operation::maximum, 4>},
    {"vset4", decode<Operation::compare, 4>},
};

}  // namespace

InstructionFamily video_instructions() { return {"Video", rows}; }

}  // namespace tilecheck::exec
