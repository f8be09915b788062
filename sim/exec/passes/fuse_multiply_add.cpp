#include "sim/exec/passes/fuse_multiply_add.h"

#include <algorithm>
#include <array>
#include <bit>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "sim/exec/passes/def_use.h"

namespace tilecheck::exec {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Type;
using Kind = Operand::Kind;
using Index = std::uint32_t;  // of an instruction

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has(const Instruction& instruction, std::string_view modifier) {
  return std::ranges::find(instruction.modifiers, modifier) != instruction.modifiers.end();
}

bool is_register(const Operand& operand, std::uint32_t reg) {
  return operand.kind == Kind::reg && operand.index == reg;
}

// The type of a floating-point `op d, a, b` that leaves its rounding to ptxas.
std::optional<Type> contractible_type(const Instruction& instruction) {
  if (instruction.operands.size() != 3 || instruction.operands[0].kind != Kind::reg)
    return std::nullopt;
  std::optional<Type> type;
  for (const std::string& modifier : instruction.modifiers) {
    if (modifier == "ftz" || modifier == "sat") continue;
    if (type || !is_among(modifier, {"f16", "f16x2", "bf16", "bf16x2", "f32", "f64"}))
      return std::nullopt;
    type = ptx::type_named(modifier);
  }
  return type;
}

bool is_product(const Instruction& instruction) {
  return instruction.opcode == "mul" && contractible_type(instruction) && !has(instruction, "sat");
}

// ptxas drops a factor of one, which also leaves a NaN as it was.
void drop_unit_factor(Instruction& product) {
  for (const int side : {2, 1}) {
    const Operand& factor = product.operands[side];
    const double value = factor.kind == Kind::float32
                             ? std::bit_cast<float>(static_cast<std::uint32_t>(factor.value))
                         : factor.kind == Kind::float64 ? std::bit_cast<double>(factor.value)
                                                        : 0;
    if ((value != 1 && value != -1) || has(product, "ftz")) continue;
    product.opcode = value == 1 ? "mov" : "neg";
    product.operands.erase(product.operands.begin() + side);
    return;
  }
}

// Whether ptxas begins a new basic block here although the PTX does not: it branches around a
// guarded instruction with side effects, and expands some others into code with branches.
bool splits_block(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (opcode == "call" || opcode == "membar") return true;
  if (opcode == "fence") return !has(instruction, "proxy") && !has(instruction, "mbarrier_init");
  if (is_among(opcode, {"div", "rem", "rcp", "sqrt", "rsqrt"})) {
    if (has(instruction, "approx")) return has(instruction, "f64") && !has(instruction, "ftz");
    return !has(instruction, "full") && !has(instruction, "u32");
  }
  return instruction.guard &&
         is_among(opcode, {"ld", "ldu", "st", "atom", "red", "cp", "prefetch", "ldmatrix",
                           "stmatrix", "bar", "barrier", "mbarrier", "shfl", "vote", "match",
                           "redux", "elect", "tensormap", "nanosleep"});
}

// For each instruction, a number that it shares with the rest of ptxas's basic block.
std::vector<std::uint32_t> number_regions(const ptx::Function& function,
                                          std::span<const DefUse::Block> blocks) {
  std::vector<std::uint32_t> regions(function.body.size());
  std::uint32_t count = 0;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const DefUse::Block& block = blocks[index];
    const bool continues = block.predecessors.size() == 1 && block.predecessors[0] < index &&
                           blocks[block.predecessors[0]].successor_count == 1;
    std::uint32_t region = continues ? regions[blocks[block.predecessors[0]].end - 1] : ++count;
    for (Index at = block.begin; at < block.end; ++at) {
      if (splits_block(function.body[at])) region = ++count;
      regions[at] = region;
    }
  }
  return regions;
}

// A source of an add or a sub that is a product, or the negation of one.
struct Term {
  Index sum = 0;
  unsigned side = 0;  // 0 or 1
  bool negated = false;
};

struct Product {
  Index at = 0;
  std::size_t terms = 0;
  bool is_fused = false;
  bool stays_rounded = false;        // a sum has used it as its addend
  std::array<Operand, 2> factors{};  // as they are at the sums
};

struct Sum {
  struct Side {
    Product* product = nullptr;
    bool negated = false;
  };
  std::array<Side, 2> sides{};
  std::optional<unsigned> fused_side;
};

class Fuser {
 public:
  explicit Fuser(ptx::Function& function)
      : function_(function),
        def_use_(function),
        regions_(number_regions(function, def_use_.blocks())) {}

  void run() {
    for (Index at = 0; at < function_.body.size(); ++at) {
      if (is_product(function_.body[at]) && !function_.body[at].guard) consider(at);
    }
    // A product with one use goes first; then each sum in turn takes the first that it can.
    for (const bool single_use_only : {true, false}) {
      for (auto& [at, sum] : sums_) choose(sum, single_use_only);
    }
    rewrite();
  }

 private:
  enum class Constancy : std::uint8_t { literal, parameter, variable };

  // Chains of copies are short in real code; this keeps hostile code from exhausting the stack.
  static constexpr int max_depth = 64;

  Constancy constancy(Index reader, const Operand& operand, int depth = 0) {
    if (operand.kind == Kind::integer || operand.kind == Kind::float32 ||
        operand.kind == Kind::float64)
      return Constancy::literal;
    if (operand.kind == Kind::vector && !operand.elements.empty() && depth < 8) {
      const bool is_literal = std::ranges::all_of(operand.elements, [&](const Operand& element) {
        return constancy(reader, element, depth + 1) == Constancy::literal;
      });
      return is_literal ? Constancy::literal : Constancy::variable;
    }
    const auto at =
        operand.kind == Kind::reg ? def_use_.writer(reader, operand.index) : std::nullopt;
    if (!at || depth >= max_depth || function_.body[*at].operands.size() != 2)
      return Constancy::variable;
    const Instruction& writer = function_.body[*at];
    if (writer.opcode == "ld")
      return reads_constant_bank(writer) ? Constancy::parameter : Constancy::variable;
    if (!is_among(writer.opcode, {"mov", "neg", "abs", "cvt"})) return Constancy::variable;
    const Constancy source = constancy(*at, writer.operands[1], depth + 1);
    return writer.opcode == "cvt" && source != Constancy::literal ? Constancy::variable : source;
  }

  // A kernel's parameter or a __constant__, at a fixed address.
  [[nodiscard]] bool reads_constant_bank(const Instruction& load) const {
    const Operand& address = load.operands[1];
    if (address.kind != Kind::address) return false;
    const Operand& base = address.elements[0];
    if (base.kind == Kind::module_variable) return has(load, "const");
    return function_.is_kernel &&
           std::ranges::any_of(function_.parameters, [&](const Operand& parameter) {
             return parameter.kind == base.kind && parameter.index == base.index;
           });
  }

  // Collects the uses of a product that `writer` put in `reg`. False if any is not a term.
  bool collect(const Instruction& product, Index writer, const Operand& destination, bool negated,
               int depth, std::vector<Term>& terms) {
    const auto readers =
        destination.kind == Kind::reg ? def_use_.readers(writer, destination.index) : std::nullopt;
    if (!readers || depth >= max_depth) return false;
    return std::ranges::all_of(*readers, [&](Index at) {
      const Instruction& reader = function_.body[at];
      if (is_among(reader.opcode, {"add", "sub"})) {
        if (contractible_type(reader) != contractible_type(product) ||
            has(reader, "ftz") != has(product, "ftz"))
          return false;
        for (const unsigned side : {0U, 1U}) {
          if (is_register(reader.operands[1 + side], destination.index))
            terms.push_back({at, side, negated});
        }
        return true;
      }
      if (reader.guard || reader.operands.size() != 2 ||
          !is_register(reader.operands[1], destination.index))
        return false;
      if (reader.opcode == "mov" && reader.operands[0].kind == Kind::vector) {
        return collect_repacked(product, at, negated, depth, terms);
      }
      const bool negates = reader.opcode == "neg" && !has(reader, "bf16x2") &&
                           has(reader, ptx::name_of(*contractible_type(product))) &&
                           (has(product, "ftz") || !has(reader, "ftz"));
      return (negates || reader.opcode == "mov") &&
             collect(product, at, reader.operands[0], negated != negates, depth + 1, terms);
    });
  }

  // ptxas sees through `mov {low, high}, t` if all that follows is `mov u, {low, high}`.
  bool collect_repacked(const Instruction& product, Index unpack, bool negated, int depth,
                        std::vector<Term>& terms) {
    const std::vector<Operand>& parts = function_.body[unpack].operands[0].elements;
    if (parts.size() != 2 || parts[0].kind != Kind::reg || parts[1].kind != Kind::reg) return false;
    const auto packs = def_use_.readers(unpack, parts[0].index);
    if (!packs || packs != def_use_.readers(unpack, parts[1].index)) return false;
    return std::ranges::all_of(*packs, [&](Index at) {
      const Instruction& pack = function_.body[at];
      return pack.opcode == "mov" && !pack.guard && pack.operands.size() == 2 &&
             std::ranges::equal(pack.operands[1].elements, parts, is_register, {},
                                &Operand::index) &&
             collect(product, at, pack.operands[0], negated, depth + 1, terms);
    });
  }

  // A product can be fused if every use is a term of a different sum. The sums must be in its own
  // block, unless a factor is constant, so that fusing keeps no more registers alive.
  void consider(Index at) {
    const Instruction& product = function_.body[at];
    std::vector<Term> terms;
    if (!collect(product, at, product.operands[0], false, 0, terms)) return;
    std::ranges::sort(terms, {}, &Term::sum);
    if (std::ranges::adjacent_find(terms, {}, &Term::sum) != terms.end()) return;

    const Constancy first = constancy(at, product.operands[1]);
    const Constancy second = constancy(at, product.operands[2]);
    if (std::max(first, second) == Constancy::literal) return;  // folded, and so rounded
    const auto is_near = [&](const Term& term) { return regions_[term.sum] == regions_[at]; };
    if (std::min(first, second) == Constancy::variable && !std::ranges::all_of(terms, is_near))
      return;

    Product& candidate = products_[at] = {.at = at, .terms = terms.size()};
    for (const Term& term : terms) sums_[term.sum].sides.at(term.side) = {&candidate, term.negated};
  }

  static void choose(Sum& sum, bool single_use_only) {
    for (const unsigned side : {0U, 1U}) {
      Product* product = sum.sides.at(side).product;
      if (sum.fused_side || product == nullptr || product->stays_rounded) continue;
      if (single_use_only && product->terms != 1) continue;
      sum.fused_side = side;
      product->is_fused = true;
      if (Product* addend = sum.sides.at(1 - side).product) addend->stays_rounded = true;
    }
  }

  // Appends `opcode.type new, source` on the line of `origin`, and gives the new register.
  Operand append_unary(const Instruction& origin, const char* opcode, Type type,
                       const Operand& source) {
    Operand result;
    result.kind = Kind::reg;
    result.index = function_.registers.size();
    function_.registers.push_back({"%fused" + std::to_string(result.index), type});
    body_.push_back({opcode,
                     {std::string(ptx::name_of(type))},
                     std::nullopt,
                     {result, source},
                     origin.ptx_line,
                     origin.location});
    return result;
  }

  // A factor's register may be overwritten before the sum.
  void keep_factors(const Instruction& instruction, Product& product) {
    const unsigned bits = ptx::bits_of(*contractible_type(instruction));
    const Type type = bits == 16 ? Type::b16 : bits == 32 ? Type::b32 : Type::b64;
    for (const unsigned side : {0U, 1U}) {
      const Operand& factor = instruction.operands[1 + side];
      const bool lasts = factor.kind != Kind::reg || (def_use_.is_written_once(factor.index) &&
                                                      def_use_.writer(product.at, factor.index));
      product.factors.at(side) = lasts ? factor : append_unary(instruction, "mov", type, factor);
    }
  }

  Instruction fused(Instruction instruction, const Sum& sum) {
    const Type type = *contractible_type(instruction);
    const unsigned side = *sum.fused_side;
    const bool subtracts = instruction.opcode == "sub";
    auto [a, b] = sum.sides.at(side).product->factors;
    Operand c = instruction.operands[2 - side];
    if (sum.sides.at(side).negated != (subtracts && side == 1))
      a = append_unary(instruction, "neg", type, a);
    if (subtracts && side == 0) c = append_unary(instruction, "neg", type, c);
    instruction.opcode = "fma";
    instruction.modifiers.insert(instruction.modifiers.begin(), "rn");
    instruction.operands = {instruction.operands[0], a, b, c};
    return instruction;
  }

  void rewrite() {
    // A sum may come before its product in the text, so the copies are all made first.
    std::map<Index, std::vector<Instruction>> copies;
    for (auto& [at, product] : products_) {
      if (!product.is_fused) continue;
      keep_factors(function_.body[at], product);
      copies[at] = std::exchange(body_, {});
    }
    std::vector<Index> moved_to;
    for (Index at = 0; at < function_.body.size(); ++at) {
      moved_to.push_back(body_.size());
      if (const auto found = copies.find(at); found != copies.end()) {
        body_.insert(body_.end(), found->second.begin(), found->second.end());
      }
      Instruction instruction = std::move(function_.body[at]);
      if (const auto sum = sums_.find(at); sum != sums_.end() && sum->second.fused_side) {
        instruction = fused(std::move(instruction), sum->second);
      }
      body_.push_back(std::move(instruction));
    }
    moved_to.push_back(body_.size());
    for (Index& label : function_.labels) label = moved_to[label];
    function_.body = std::move(body_);
  }

  ptx::Function& function_;
  DefUse def_use_;
  std::vector<std::uint32_t> regions_;
  std::map<Index, Product> products_;
  std::map<Index, Sum> sums_;
  std::vector<Instruction> body_;  // the new one
};

}  // namespace

ptx::Function fuse_multiply_add(ptx::Function function) {
  for (Instruction& instruction : function.body) {
    if (is_product(instruction)) drop_unit_factor(instruction);
  }
  if (std::ranges::any_of(function.body, is_product)) Fuser(function).run();
  return function;
}

}  // namespace tilecheck::exec
