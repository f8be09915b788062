// Decoding for instructions that are a plain function of each lane's operands.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include "sim/exec/decode/decoder.h"
#include "sim/exec/ops/lanewise.h"

namespace tilecheck::exec {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

template <class T>
inline constexpr U32 width_of = 8 * sizeof(T);

template <class T>
constexpr ptx::Type ptx_type_of() {
  using enum ptx::Type;
  if (std::is_same_v<T, bool>) return pred;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  constexpr auto size = std::countr_zero(sizeof(T));
  return std::is_signed_v<T> ? std::array{s8, s16, s32, s64}[size]
                             : std::array{u8, u16, u32, u64}[size];
}

template <class Result, class... Operands>
constexpr auto signature_of(Result (* /*function*/)(Operands...)) {
  return std::array{ptx_type_of<Result>(), ptx_type_of<Operands>()...};
}

// A constant operand that tells a function what the modifiers asked for: any four or eight bytes.
template <class Mode>
Value mode_operand(Decoder& d, Mode mode) {
  return d.constant(Decoder::storage_of(ptx_type_of<Mode>()), to_lane(mode));
}

// Emits `op d, a, b...`. The signature lists the types of d, of the sources, and of `modes`.
void emit_signature(Decoder& d, Handler run, std::span<const ptx::Type> signature,
                    std::initializer_list<Value> modes);

// The instruction's operands are the function's result and parameters; `modes` fill the last ones.
template <auto Function, class... Modes>
void emit_lanewise(Decoder& d, Modes... modes) {
  emit_signature(d, lanewise<Function>(), signature_of(Function), {mode_operand(d, modes)...});
}
template <auto Function, class... Modes>
void emit_per_lane(Decoder& d, Modes... modes) {
  emit_signature(d, per_lane<Function>(), signature_of(Function), {mode_operand(d, modes)...});
}

// An instruction made of several functions, each of which feeds the next.
class Pipeline {
 public:
  Pipeline(Decoder& d, std::initializer_list<Value> sources) : decoder_(d), operands_(sources) {}

  // Its operands are the previous result, or the sources, and then `more`.
  Pipeline& then(Handler run, Storage result, std::initializer_list<Value> more = {});
  template <auto Function, class... More>
  Pipeline& then(More... more) {
    return then(lanewise<Function>(), Decoder::storage_of(signature_of(Function)[0]), {more...});
  }
  template <auto Function, class... More>
  Pipeline& then_per_lane(More... more) {
    return then(per_lane<Function>(), Decoder::storage_of(signature_of(Function)[0]), {more...});
  }

  // Only the last function writes the destination, which may therefore be a source too.
  void write_to(Value destination);
  Value result();

 private:
  Decoder& decoder_;
  std::vector<Value> operands_;
  Handler pending_ = nullptr;
  Storage pending_storage_ = Storage::word;
};

[[noreturn]] void unsupported_type(ptx::Type type);
// Takes the instruction's next type, which must be one of these.
ptx::Type take_type_among(Decoder& d, std::initializer_list<ptx::Type> types);

// Calls visit(T{}) for the one of Types that stands for `type`. The unsigned one of a width also
// stands for its bit type, and for its signed type unless that is listed.
template <class... Types, class Visit>
void visit_integer(ptx::Type type, Visit visit) {
  if (ptx::is_float(type) || type == ptx::Type::u16x2 || type == ptx::Type::s16x2) {
    unsupported_type(type);
  }
  const bool is_signed = ((type == ptx_type_of<Types>()) || ...) && ptx::is_signed(type);
  const auto stands_for_it = [&]<class T>(T) {
    return width_of<T> == ptx::bits_of(type) && std::is_signed_v<T> == is_signed;
  };
  if (!((stands_for_it(Types{}) && (visit(Types{}), true)) || ...)) unsupported_type(type);
}

// Rows for `Operation<T>::apply`, with T chosen among Types by the instruction's type.
template <template <class> class Operation, class... Types>
void lanewise_for(Decoder& d) {
  visit_integer<Types...>(d.take_type(),
                          [&]<class T>(T) { emit_lanewise<&Operation<T>::apply>(d); });
}
template <template <class> class Operation, class... Types>
void per_lane_for(Decoder& d) {
  visit_integer<Types...>(d.take_type(),
                          [&]<class T>(T) { emit_per_lane<&Operation<T>::apply>(d); });
}
template <template <class> class Operation>
inline constexpr auto for_each_width = lanewise_for<Operation, U16, U32, U64>;
template <template <class> class Operation>
inline constexpr auto for_each_integer = lanewise_for<Operation, U16, S16, U32, S32, U64, S64>;

// Rows for an instruction whose pattern names its only type.
template <auto Function>
void lanewise_row(Decoder& d) {
  d.take_type();
  emit_lanewise<Function>(d);
}
template <auto Function>
void per_lane_row(Decoder& d) {
  d.take_type();
  emit_per_lane<Function>(d);
}

// Applies a function of elements of `Width` bits to the low and the high element of each operand.
template <U32 Width, class Function, class... Pairs>
U32 on_both_elements(Function function, Pairs... pairs) {
  constexpr U32 mask = (1U << Width) - 1;
  return (function(U32{pairs} & mask...) & mask) |
         ((function((U32{pairs} >> Width) & mask...) & mask) << Width);
}

}  // namespace tilecheck::exec
