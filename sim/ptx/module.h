// A PTX module as the parser leaves it: scopes are flattened, names are resolved to indices, and
// constant expressions are folded. What an instruction means is the executor's business.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/ptx/types.h"

namespace tilecheck::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    reg,                // index: into Function::registers
    special,            // name: "%tid.x", "%laneid", or the text of what no other kind describes
    integer,            // value
    float32,            // value: the bits of a 0f literal
    float64,            // value: the bits of a 0d or decimal literal
    module_variable,    // index: into Module::variables; value: a byte offset
    function_variable,  // index: into Function::variables; value: a byte offset
    function,           // index: into Module::functions
    label,              // index: into Function::labels
    branch_targets,     // index: into Function::branch_targets
    prototype,          // the name of a .callprototype or .calltargets
    sink,               // _
    vector,             // {a, b}, or the name of a vector register: elements
    list,               // (a, b) in a call: elements
    pair,               // a|b: elements
    // [base + value, more...]. elements[0] is a register, a variable or, for [123], the integer 0.
    // Any further elements are what follows it, such as a tensor's coordinates.
    address,
  };

  Kind kind = Kind::sink;
  bool negated = false;  // !p, or -a in a video instruction
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string name;  // for a register, its video selector if it has one: "b0", "h10"
  std::vector<Operand> elements;
};

struct Guard {
  std::uint32_t reg = 0;
  bool negated = false;
};

// One .loc directive.
struct Location {
  std::uint32_t file = 0;  // into Module::files
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::optional<std::uint32_t> inlined_at;  // an earlier entry of Function::locations
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // "shared::cta", "v2", "f32"
  std::optional<Guard> guard;
  std::vector<Operand> operands;
  std::uint32_t ptx_line = 0;
  std::optional<std::uint32_t> location;  // into Function::locations
};

// Only registers that an instruction names are listed. A vector register is one for each element.
struct Register {
  std::string name;
  Type type = Type::b32;
};

// An address inside an initial value, known only once the module is loaded.
struct Relocation {
  std::uint64_t offset = 0;  // in the variable
  Operand target;            // a module_variable or a function
  // Bytes [first_byte, first_byte + bytes) of the address go there: 0xFF00(x) is one byte from 1.
  std::uint8_t first_byte = 0;
  std::uint8_t bytes = 8;
  bool is_generic = false;  // generic(x), rather than x's address in its own space
};

struct Variable {
  std::string name;
  Space space = Space::global;
  Type type = Type::b8;
  std::uint64_t bytes = 0;  // 0 for an array of unknown size
  std::uint32_t alignment = 1;
  bool is_extern = false;
  bool is_managed = false;
  std::vector<std::byte> initial;  // at most `bytes`; the rest is zero
  std::vector<Relocation> relocations;
};

using Extent = std::array<std::uint32_t, 3>;

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;  // a declaration and its definition are one Function
  // Each is a function_variable in the param space, or a reg.
  std::vector<Operand> parameters;
  std::vector<Operand> returns;

  std::vector<Register> registers;
  // Those of every scope. A .global or .const declared in a body is in Module::variables instead.
  std::vector<Variable> variables;
  std::vector<Instruction> body;
  std::vector<std::uint32_t> labels;  // the instruction that each precedes, up to body.size()
  std::vector<std::vector<std::uint32_t>> branch_targets;  // lists of labels
  std::vector<Location> locations;

  std::optional<Extent> max_threads;       // .maxntid
  std::optional<Extent> required_threads;  // .reqntid
  std::optional<Extent> required_cluster;  // .reqnctapercluster
  std::optional<std::uint32_t> min_blocks_per_sm;
  std::optional<std::uint32_t> max_registers;
  std::optional<std::uint32_t> max_cluster_rank;
  bool explicit_cluster = false;
  bool blocks_are_clusters = false;
};

struct Module {
  std::uint32_t version = 0;           // 90 for PTX 9.0
  std::uint32_t sm = 0;                // 90 for sm_90 and sm_90a
  bool architecture_specific = false;  // the "a" of sm_90a
  bool is_debug = false;               // built with nvcc -G, so ptxas does not optimise it
  std::vector<std::string> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

}  // namespace tilecheck::ptx
