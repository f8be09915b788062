#include "sim/ptx/parser.h"

#include "sim/ptx/limits.h"
#include "tests/sim/ptx/inputs.h"

namespace tilecheck::ptx {
namespace {

using Kind = Operand::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// What follows it is on line 2.
const std::string header = ".version 9.0 .target sm_90a .address_size 64\n";

std::string in_kernel(const std::string& body) {
  return ".entry k() { .reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p<9>;" + body + "}";
}

Function kernel(const std::string& body, const std::string& before = "") {
  return parse(header + before + in_kernel(body)).functions.back();
}

std::string refusal_of(const std::string& text) {
  return refusal([&] { parse(header + text); });
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

std::uint32_t target_of(const Function& function, std::size_t branch) {
  const Operand& label = function.body.at(branch).operands.at(0);
  EXPECT_EQ(label.kind, Kind::label);
  return function.labels.at(label.index);
}

TEST(Types, EachNameLeadsBackToItsType) {
  for (int i = 0; i <= static_cast<int>(Type::opaque); ++i) {
    const auto type = static_cast<Type>(i);
    EXPECT_EQ(type_named(name_of(type)), type);
    EXPECT_EQ(is_signed(type), name_of(type)[0] == 's' && type != Type::s16x2) << name_of(type);
  }
  EXPECT_EQ(bits_of(Type::bf16x2), 32);
  EXPECT_TRUE(is_float(Type::e4m3));
  EXPECT_FALSE(is_float(Type::b32));
  EXPECT_EQ(type_named("global"), std::nullopt);
}

TEST(Parser, ReadsTheHeader) {
  const Module hopper = parse(header);
  EXPECT_EQ(hopper.version, 90);
  EXPECT_EQ(hopper.sm, 90);
  EXPECT_TRUE(hopper.architecture_specific);
  const Module ampere = parse(std::string(".version 7.8 .target sm_80, debug\0\0", 35));
  EXPECT_EQ(ampere.version, 78);
  EXPECT_EQ(ampere.sm, 80);
  EXPECT_FALSE(ampere.architecture_specific);
}

TEST(Parser, SplitsAnInstruction) {
  const Function function = kernel("\n@!%p1 ld.shared::cta.v2.f32 {%r1, _}, [%rd1+-8];");
  const Instruction& load = function.body.at(0);
  EXPECT_EQ(load.opcode, "ld");
  EXPECT_THAT(load.modifiers, ElementsAre("shared::cta", "v2", "f32"));
  EXPECT_EQ(load.ptx_line, 3);
  EXPECT_TRUE(load.guard->negated);
  EXPECT_EQ(function.registers.at(load.guard->reg).name, "%p1");
  EXPECT_EQ(load.operands.at(0).kind, Kind::vector);
  EXPECT_EQ(load.operands.at(0).elements.at(1).kind, Kind::sink);
  const Operand& address = load.operands.at(1);
  EXPECT_EQ(address.kind, Kind::address);
  EXPECT_EQ(address.value, -8);
  EXPECT_EQ(function.registers.at(address.elements.at(0).index).type, Type::b64);
}

TEST(Parser, TellsOperandsApart) {
  struct Row {
    std::string text;
    Kind kind;
    std::int64_t value = 0;
    std::string name = {};
  };
  const std::vector<Row> rows = {
      {"%r1.b0", Kind::reg, 0, "b0"},
      {"%tid.x", Kind::special, 0, "%tid.x"},
      {"%r9", Kind::special, 0, "%r9"},
      {"%r1 + 4", Kind::special, 0, "%r1 + 4"},
      {"table[%r1]", Kind::special, 0, "table[%r1]"},
      {"-WARP_SZ", Kind::integer, -32},
      {"(3 + 4) * 2", Kind::integer, 14},
      {"0fBF800000", Kind::float32, 0xBF800000},
      {"1.5", Kind::float64, 0x3FF8000000000000},
      {"table+12", Kind::module_variable, 12},
      {"table[3]", Kind::module_variable, 6},
      {"[64]", Kind::address, 64},
      {"%r1|%p1", Kind::pair},
      {"k", Kind::function},
  };
  for (const Row& row : rows) {
    SCOPED_TRACE(row.text);
    const Function function = kernel("mov " + row.text + ";", ".global .u16 table[8];");
    const Operand& operand = function.body.at(0).operands.at(0);
    EXPECT_EQ(operand.kind, row.kind);
    EXPECT_EQ(operand.value, row.value);
    EXPECT_EQ(operand.name, row.name);
  }
}

TEST(Parser, KeepsATensorsCoordinatesInItsAddress) {
  const Function function = kernel("cp.async.bulk.tensor.2d [%r1], [%rd1, {%r2, 7}], [%r3];");
  EXPECT_EQ(function.body.at(0).modifiers.back(), "2d");
  EXPECT_EQ(function.body.at(0).operands.at(1).elements.at(1).elements.at(1).value, 7);
}

TEST(Parser, ListsOnlyTheRegistersInUse) {
  const Function function = kernel(".reg .f32 %f<4000000000>; add.f32 %f3999999999, %f1, %f1;");
  ASSERT_EQ(function.registers.size(), 2);
  EXPECT_EQ(function.body.at(0).operands.at(1).index, function.body.at(0).operands.at(2).index);
}

TEST(Parser, SplitsAVectorRegister) {
  const Function function = kernel(".reg .v2 .f32 v; use v, v.y, v.r;");
  const auto& operands = function.body.at(0).operands;
  ASSERT_EQ(operands.at(0).elements.size(), 2);
  EXPECT_EQ(operands.at(1).index, operands.at(0).elements[1].index);
  EXPECT_EQ(operands.at(2).index, operands.at(0).elements[0].index);
  EXPECT_EQ(function.registers.at(operands.at(1).index).name, "v.y");
}

TEST(Parser, AnInnerNameHidesAnOuterOneUntilItsScopeEnds) {
  const Function function = kernel("use %r1; { .reg .f64 %r<2>; use %r1; use %r2; } use %r1;");
  std::vector<Type> types;
  for (const Instruction& use : function.body) {
    types.push_back(function.registers.at(use.operands.at(0).index).type);
  }
  EXPECT_THAT(types, ElementsAre(Type::b32, Type::f64, Type::b32, Type::b32));
  EXPECT_EQ(function.registers.size(), 3);
}

TEST(Parser, ABranchFindsTheInnermostLabelBeforeOrAfterIt) {
  const Function function = kernel("L: bra L; { bra L; bra END; L: ret; } { bra L; } END:");
  EXPECT_EQ(target_of(function, 0), 0);
  EXPECT_EQ(target_of(function, 1), 3);
  EXPECT_EQ(target_of(function, 2), 5);
  EXPECT_EQ(target_of(function, 4), 0);
}

TEST(Parser, ExpandsBranchTargets) {
  const Function function =
      kernel("T: .branchtargets C<2>, D; brx.idx %r1, T; C1: ret; C0: ret; D:");
  EXPECT_EQ(function.body.at(0).operands.at(1).kind, Kind::branch_targets);
  std::vector<std::uint32_t> targets;
  for (const std::uint32_t label : function.branch_targets.at(0)) {
    targets.push_back(function.labels.at(label));
  }
  EXPECT_THAT(targets, ElementsAre(2, 1, 3));
}

TEST(Parser, APointersAlignmentIsNotItsParameters) {
  const Function function =
      parse(header +
            ".entry k(.param .u64 .ptr .global .align 128 a, .param .align 64 .b8 b[128]) {}")
          .functions.at(0);
  EXPECT_EQ(function.variables.at(function.parameters.at(0).index).alignment, 8);
  EXPECT_EQ(function.variables.at(function.parameters.at(1).index).alignment, 64);
  EXPECT_EQ(function.variables.at(function.parameters.at(1).index).bytes, 128);
}

TEST(Parser, ReadsAKernelsDirectives) {
  const Function function =
      parse(header + ".entry k .reqntid 8, 4 .maxnreg 40 .maxclusterrank 2 .blocksareclusters {}")
          .functions.at(0);
  EXPECT_EQ(function.required_threads, (Extent{8, 4, 1}));
  EXPECT_EQ(function.max_registers, 40);
  EXPECT_EQ(function.max_cluster_rank, 2);
  EXPECT_TRUE(function.blocks_are_clusters);
  EXPECT_EQ(function.max_threads, std::nullopt);
}

TEST(Parser, JoinsDeclarationsWithTheirDefinition) {
  const Module module = parse(header +
                              ".extern .global .u32 x[]; .func f(); .global .u32 x[3];"
                              ".func f() { .const .u8 y; .local .u8 z; ret; }"
                              ".func f(); .extern .global .u32 x[];");
  ASSERT_EQ(module.functions.size(), 1);
  EXPECT_EQ(module.functions[0].body.size(), 1);
  EXPECT_EQ(module.functions[0].variables.size(), 1);
  ASSERT_EQ(module.variables.size(), 2);
  EXPECT_EQ(module.variables[0].bytes, 12);
  EXPECT_FALSE(module.variables[0].is_extern);
  EXPECT_EQ(module.variables[1].space, Space::constant);
}

TEST(Parser, FollowsInliningToTheOutermostCall) {
  const Module module = parse(header + in_kernel(R"(
      ret;
      .loc 7 10 1
      .loc 3 20 2, function_name $L__info_string0, inlined_at 7 10 1
      .loc 3 30 3, function_name $L__info_string0+4, inlined_at 3 20 2
      ret;)") + R"(.file 3 "caf\303\251\\.h" .file 7 "main.cu", 0, 0)");
  const Function& function = module.functions.at(0);
  EXPECT_EQ(function.body.at(0).location, std::nullopt);
  std::vector<std::string> chain;
  for (auto at = function.body.at(1).location; at; at = function.locations.at(*at).inlined_at) {
    const Location& location = function.locations.at(*at);
    chain.push_back(module.files.at(location.file) + ":" + std::to_string(location.line));
  }
  EXPECT_THAT(chain, ElementsAre("café\\.h:30", "café\\.h:20", "main.cu:10"));
}

TEST(Dialect, InitialValuesAreThoseOfPtxas) {
  const std::string cubin = input("dialect.cubin");
  int compared = 0;
  for (const Variable& variable : parse(input("dialect.ptx")).variables) {
    if (variable.initial.empty()) continue;
    ++compared;
    std::vector<std::byte> value = variable.initial;
    value.resize(variable.bytes);
    EXPECT_FALSE(std::ranges::search(bytes_of(cubin), value).empty()) << variable.name;
  }
  EXPECT_EQ(compared, 8);
}

TEST(Dialect, AnOpenArrayTakesItsSizeFromItsValue) {
  EXPECT_EQ(named(parse(input("dialect.ptx")).variables, "vectors").bytes, 24);
}

TEST(Dialect, AnAliasLeadsToItsDefinition) {
  const Module module = parse(input("dialect.ptx"));
  const auto& body = named(module.functions, "freely").body;
  const Instruction& call = *std::ranges::find(body, "call", &Instruction::opcode);
  EXPECT_EQ(call.operands.at(0).kind, Kind::list);
  EXPECT_EQ(module.functions.at(call.operands.at(1).index).name, "original");
  EXPECT_FALSE(named(module.functions, "malloc").is_defined);
}

TEST(Sample, OptimisedAndDebugBuildsDeclareTheSame) {
  for (const char* file : {"sample.ptx", "sample_debug.ptx"}) {
    SCOPED_TRACE(file);
    const Module module = parse(input(file));
    EXPECT_EQ(named(module.functions, "busy").max_threads, (Extent{256, 1, 1}));
    EXPECT_EQ(named(module.functions, "busy").min_blocks_per_sm, 2);
    EXPECT_EQ(named(module.functions, "idle").required_cluster, (Extent{2, 1, 1}));
    EXPECT_TRUE(named(module.functions, "idle").explicit_cluster);
    EXPECT_TRUE(named(module.variables, "counter").is_managed);
    EXPECT_TRUE(named(module.variables, "staged").is_extern);
    EXPECT_EQ(named(module.variables, "staged").bytes, 0);
    EXPECT_THAT(module.files, testing::Contains(testing::EndsWith("sample.cu")));
  }
}

TEST(Sample, AddressesInInitialValuesBecomeRelocations) {
  const Module module = parse(input("sample.ptx"));
  const Relocation& third = named(module.variables, "third").relocations.at(0);
  EXPECT_EQ(module.variables.at(third.target.index).name, "table");
  EXPECT_EQ(third.target.value, 8);
  EXPECT_TRUE(third.is_generic);

  const Relocation& square = named(module.variables, "operations").relocations.at(1);
  EXPECT_EQ(square.offset, 8);
  EXPECT_EQ(module.functions.at(square.target.index).name, "_Z6squaref");

  const Relocation& unaligned = named(module.variables, "packed").relocations.at(5);
  EXPECT_EQ(unaligned.offset, 6);
  EXPECT_EQ(unaligned.first_byte, 5);
  EXPECT_EQ(unaligned.bytes, 1);
}

TEST(BrokenPtx, IsRefusedWithItsCauseAndPlace) {
  const std::vector<std::pair<std::string, std::string>> rows = {
      {".entry k() { ret }", "column 18: expected an operand, found '}'"},
      {".entry k() { ret;", "column 18: expected a statement or '}', found the end of the text"},
      {".entry k() { { L: ret; } bra L; }", "column 30: 'L' is not declared"},
      {".entry k() { L: L: }", "column 17: the label 'L' is defined twice"},
      {".entry k() { @p ret; }", "column 15: 'p' is not a predicate register"},
      {".entry k() { .reg .v2 .b32 v; mov v.z; }", "column 36: this vector has no element '.z'"},
      {".entry k() {} .entry k() {}", "column 15: 'k' is defined twice"},
      {".entry k(.reg .b32 a) {}", "column 10: a parameter must be a .param"},
      {".global .u32 x, x;", "column 17: 'x' is declared twice"},
      {".global .u31 x;", "column 9: expected a type, found '.u31'"},
      {".global .pred x;", "column 9: this cannot have the type '.pred'"},
      {".global .align 3 .u8 x;", "column 16: an alignment must be a power of two"},
      {".global .u8 x[1] = {1, 2};", "column 24: too many initial values for 'x'"},
      {".global .u8 x = 0xF0(1);", "column 17: a mask must select one whole byte"},
      {".global .u8 x = 1 / 0;", "column 19: division by zero"},
      {".global .u8 x = 09;", "column 17: '09' is not a number"},
      {".global .f32 x = 1;", "column 18: this value does not suit the type .f32"},
      {".global .u64 x = y;", "column 18: 'y' is not a module's variable or function"},
      {".shared .u8 x = 1;", "column 15: only a .global or .const"},
      {".reg .u8 x;", "column 1: this can be declared only inside a function"},
      {".address_size 32", "column 15: only 64-bit addresses are supported"},
      {".target hopper", "column 9: 'hopper' is not a target"},
      {".file 1 \"a", "column 9: this string never ends"},
      {"/* a", "column 1: this comment never ends"},
      {"\x1B[0m", "column 1: stray character '\\x1b'"},
  };
  for (const auto& [text, message] : rows) {
    EXPECT_THAT(refusal_of(text), StartsWith("PTX line 2, " + message)) << text;
  }
  EXPECT_THAT(refusal([] { parse(""); }), HasSubstr("line 1, column 1: expected '.version'"));
}

TEST(BrokenPtx, ACutInsideABodyIsAlwaysRefused) {
  const std::string text = input("dialect.ptx");
  const std::size_t end = text.find("\n}\n");
  ASSERT_NE(end, std::string::npos);
  for (std::size_t size = text.find(".reg.b32 r<4>"); size <= end; ++size) {
    EXPECT_THAT(refusal([&] { parse(text.substr(0, size)); }), StartsWith("PTX line ")) << size;
  }
}

TEST(Limits, WhatIsPastThemIsRefused) {
  constexpr std::size_t deep = 100000;
  for (const std::string& text : {
           in_kernel(repeated("{", deep)),
           in_kernel("mov " + repeated("{", deep)),
           in_kernel("mov " + repeated("[a,", deep)),
           in_kernel("mov " + repeated("(", deep)),
           in_kernel("mov " + repeated("-", deep)),
           in_kernel("mov " + repeated("1?", deep)),
           in_kernel("T: .branchtargets L<4000000000>;"),
           in_kernel(".local .u8 x<4000000000>;"),
           ".global .u8 x" + repeated("[1]", deep),
           std::string(".global .u64 x[4294967296][4294967296];"),
           std::string(limits::name_bytes + 1, 'x'),
       }) {
    EXPECT_THAT(refusal_of(text), HasSubstr("over the limit")) << text.substr(0, 100);
  }
  const std::size_t allowed = limits::nesting - 2;  // the body and the operands are levels too
  EXPECT_EQ(kernel(repeated("{", allowed) + "ret;" + repeated("}", allowed)).body.size(), 1);
}

}  // namespace
}  // namespace tilecheck::ptx
