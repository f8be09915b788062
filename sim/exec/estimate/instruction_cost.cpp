#include "sim/exec/estimate/instruction_cost.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <utility>

namespace tilecheck::exec::estimate {
namespace {

using enum events::Pipe;
using events::Pipe;

bool is_listed(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::size_t length = std::min(list.find(' '), list.size());
    if (list.substr(0, length) == word) return true;
    list.remove_prefix(std::min(length + 1, list.size()));
  }
  return false;
}

// Machine instructions, of which each waits for the one before.
Cost sequence(std::initializer_list<std::pair<Pipe, std::uint32_t>> parts) {
  Cost cost;
  for (const auto& [pipe, count] : parts) {
    cost.instructions[static_cast<std::size_t>(pipe)] = count;
    cost.chain[static_cast<std::size_t>(pipe)] = count;
  }
  return cost;
}

Cost on(Pipe pipe, std::uint32_t count = 1) { return sequence({{pipe, count}}); }

// With a test, and a branch that is seldom taken, for operands that need a slower way.
Cost with_slow_path(Cost cost) {
  cost.instructions[static_cast<std::size_t>(integer)] += 2;
  cost.flexible += 2;
  cost.instructions[static_cast<std::size_t>(control)] = 1;
  return cost;
}

Cost flexible(std::uint32_t count) {
  Cost cost{.flexible = count};
  cost.chain[static_cast<std::size_t>(integer)] = count;
  return cost;
}

Cost in_role(Role role, Pipe pipe) {
  Cost cost = on(pipe);
  cost.role = role;
  if (pipe == memory && role != Role::shared_load) cost.chain = {};
  return cost;
}

// m, n and k, from a word such as m16n8k16.
std::array<std::uint32_t, 3> shape_of(const Mnemonic& m) {
  std::array<std::uint32_t, 3> shape{};
  for (const std::string_view word : m.words()) {
    if (word.size() < 6 || word[0] != 'm' || word[1] < '0' || word[1] > '9') continue;
    const char* const end = word.data() + word.size();
    const char* next = word.data();
    for (std::uint32_t& extent : shape) {
      if (next != end) next = std::from_chars(next + 1, end, extent).ptr;
    }
  }
  return shape;
}

Cost matrix_product(const Mnemonic& m, const OperandFacts& operands) {
  constexpr std::uint32_t group_warps = 4;
  constexpr std::uint32_t row_bytes = 32;
  constexpr std::uint32_t work_of_one_instruction = 16 * 8 * 16;
  const bool by_group = m.is("wgmma");
  const bool sparse = m.has_prefix("sp");
  const auto [rows, columns, depth] = shape_of(m);
  const std::uint32_t products = rows * columns * depth / (by_group ? group_warps : 1);
  std::uint32_t work = sparse ? products / 2 : products;
  if (m.has("tf32")) work *= 2;
  if (m.has("f64")) work *= 10;
  if (m.has("s8 u8") || (by_group && m.has("e4m3 e5m2"))) work /= 2;  // mma widens fp8 first
  if (m.has("b1")) work /= 16;

  Cost cost = on(tensor);
  cost.operations.tensor = 2 * products / 32;
  if (!by_group) {
    cost.instructions[static_cast<std::size_t>(tensor)] =
        std::max(work / work_of_one_instruction, 1U);
    cost.tensor_work = work;
    return cost;
  }
  const bool a_is_shared = operands.doublewords_read > 1;
  cost.chain = {};
  cost.matrix_work = work;
  cost.matrix_shared_bytes =
      (columns * (sparse ? 2 : 1) + (a_is_shared ? rows : 0)) * row_bytes / group_warps;
  return cost;
}

std::optional<Cost> memory_instruction(const Mnemonic& m, const OperandFacts& operands) {
  const bool shared = m.has_prefix("shared");
  if (m.is("ld ldu st") && m.has_prefix("param")) return Cost{.role = Role::alias};
  if (m.is("ld ldu") && m.has("const")) {
    return operands.variables_read == 0 ? Cost{} : on(memory);  // or else it is an operand
  }
  if (m.is("ldmatrix") || (m.is("ld") && shared)) return in_role(Role::shared_load, memory);
  if (m.is("stmatrix") || (m.is("st red") && shared && !m.has("async"))) {
    return in_role(Role::shared_store, memory);
  }
  if (m.is("atom") && shared) {
    // Only integers have an instruction for it; the rest is a loop of compare-and-swap.
    Cost cost = m.has("u32 s32 b32")
                    ? on(memory, 2)
                    : sequence({{memory, 3}, {fp32, 1}, {integer, 1}, {control, 1}});
    cost.role = Role::shared_store;
    return cost;
  }
  if (m.is("wmma") && m.has("load store")) {
    const bool loads = m.has("load");
    return in_role(shared ? (loads ? Role::shared_load : Role::shared_store)
                          : (loads ? Role::load : Role::store),
                   memory);
  }
  if (m.is("ld ldu")) return in_role(m.has("nc") ? Role::read_only_load : Role::load, memory);
  if (m.is("atom")) return in_role(Role::atomic, memory);
  if (m.is("st red prefetch prefetchu") && !m.has("async")) return in_role(Role::store, memory);
  if (m.is("cp") && m.has("ca cg")) return in_role(Role::store, memory);
  return std::nullopt;
}

Cost conversion(const Mnemonic& m) {
  const std::string_view to = m.words()[std::max<std::size_t>(m.words().size(), 2) - 2];
  const std::string_view from = m.words().back();
  const auto is_integer = [](std::string_view type) { return type[0] == 's' || type[0] == 'u'; };
  if (is_integer(to) && is_integer(from)) {
    const bool extends_sign = from[0] == 's' && to.ends_with("64");
    return extends_sign || from.ends_with("8") || m.has("sat") ? on(integer)
                                                               : Cost{.role = Role::alias};
  }
  if (m.has("f64 s64 u64 rni rzi rmi rpi") || is_integer(to)) return on(special);
  return on(from == "f16" || to == from ? fp32 : integer);
}

Cost special_function(const Mnemonic& m) {
  if (m.has("f64")) {
    if (m.has("approx")) return on(special);
    return with_slow_path(sequence({{special, 1}, {fp64, 8}, {integer, 2}}));
  }
  if (!m.has("approx full")) {
    Cost cost = with_slow_path(sequence({{special, 1}, {fp32, 5}, {control, 1}}));
    if (m.is("div")) ++cost.instructions[static_cast<std::size_t>(special)];  // which also tests
    return cost;
  }
  if (m.has("f16x2 bf16x2")) return on(special, 2);
  const std::uint32_t steps = m.is("div sin cos") ? 1 : 0;
  // The unit flushes subnormals, so others scale them first.
  const bool scales = m.has("f32") && !m.has("ftz") && !m.is("sin cos tanh");
  return sequence({{special, 1}, {fp32, steps + (scales ? 2 : 0)}, {integer, scales ? 1 : 0}});
}

Cost float_arithmetic(const Mnemonic& m) {
  if (m.is("div rcp sqrt rsqrt ex2 lg2 sin cos tanh")) {
    Cost cost = special_function(m);
    (m.has("f64") ? cost.operations.fp64 : cost.operations.fp32) = 1;
    return cost;
  }
  if (m.is("neg abs")) return {.role = Role::alias};
  if (!m.is("add sub mul fma mad")) {
    if (m.has("f64")) return m.is("selp") ? on(integer, 2) : on(fp64);
    return on(integer);
  }
  Cost cost = on(m.has("f64") ? fp64 : fp32);
  (m.has("f64") ? cost.operations.fp64 : cost.operations.fp32) = m.is("fma mad") ? 2 : 1;
  return cost;
}

Cost integer_arithmetic(const Mnemonic& m, const OperandFacts& operands) {
  const bool wide = m.has("s64 u64 b64");
  const std::uint32_t words = wide ? 2 : 1;
  if (m.is("div rem")) {
    if (operands.last_is_literal) return sequence({{multiply, 2 * words}, {integer, 2 * words}});
    return wide ? sequence({{special, 3}, {multiply, 35}, {integer, 30}, {control, 2}})
                : sequence({{special, 3}, {multiply, 6}, {integer, 9}});
  }
  if (m.is("mul mad mul24 mad24 madc dp4a dp2a")) {
    return on(multiply, (wide ? 3 : 1) * (m.has("hi") ? 2 : 1));
  }
  if (m.is("add sub neg shl")) return flexible(words);
  if (m.is("not")) return {.role = Role::alias};
  if (m.is("popc clz bfind brev")) return on(special, words);
  return on(integer, words);
}

}  // namespace

Mnemonic::Mnemonic(std::string_view text) {
  do {
    const std::size_t length = std::min(text.find('.'), text.size());
    words_.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  } while (!text.empty());
}

bool Mnemonic::is(std::string_view list) const { return is_listed(opcode(), list); }

bool Mnemonic::has(std::string_view list) const {
  return std::any_of(words_.begin() + 1, words_.end(),
                     [&](std::string_view word) { return is_listed(word, list); });
}

bool Mnemonic::has_prefix(std::string_view prefix) const {
  return std::any_of(words_.begin() + 1, words_.end(),
                     [&](std::string_view word) { return word.starts_with(prefix); });
}

std::uint32_t Cost::size() const {
  return std::accumulate(instructions.begin(), instructions.end(), flexible);
}

Cost cost_of(const Mnemonic& m, const OperandFacts& operands) {
  if (const std::optional<Cost> cost = memory_instruction(m, operands)) return *cost;
  if (m.is("mma") || m.has("mma mma_async")) return matrix_product(m, operands);
  if (m.is("bar") && m.has("warp")) return in_role(Role::shared_store, memory);
  if (m.is("bar barrier mbarrier cp st red wgmma fence membar call griddepcontrol")) {
    Cost cost = in_role(Role::ordering, m.is("call") ? control : memory);
    if (m.has("try_wait test_wait")) cost.chain = on(memory).chain;
    return cost;
  }
  if (m.is("shfl match redux movmatrix")) return on(shuffle);
  if (m.is("mov cvta mapa")) {
    if (m.has("b32") && operands.variables_read > 1) return on(integer);  // packs two halves
    return operands.variables_read == 0 ? flexible(1) : Cost{.role = Role::alias};
  }
  if (m.is("cvt")) return conversion(m);
  if (m.has("f16 f16x2 bf16 bf16x2 f32 f64")) return float_arithmetic(m);
  return integer_arithmetic(m, operands);
}

}  // namespace tilecheck::exec::estimate
