// Splits registers into narrower fields, and joins them.
#pragma once

#include <span>

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec {

// Field `index` of a word, `bits` wide, extended to a word.
void emit_field(Decoder& decoder, Value destination, Value word, unsigned bits, unsigned index,
                bool is_signed);

// The fields, each `bits` wide and lowest first, as one word or doubleword.
Value join_fields(Decoder& decoder, std::span<const Value> fields, unsigned bits);

// The reverse. The bits above each field are left as they fall.
void split_into_fields(Decoder& decoder, std::span<const Value> fields, unsigned bits, Value whole);

}  // namespace tilecheck::exec
