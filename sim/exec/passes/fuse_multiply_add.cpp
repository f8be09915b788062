#include "sim/exec/passes/fuse_multiply_add.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string_view>
#include <utility>

#include "sim/exec/passes/def_use.h"
#include "sim/exec/passes/ptxas_view.h"

namespace tilecheck::exec {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Type;
using Kind = Operand::Kind;
using Index = std::uint32_t;  // of an instruction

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
        blocks_(ptxas_blocks(function, def_use_.blocks())) {}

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
  // Collects the uses of a product that `writer` put in `reg`. False if any is not a term.
  bool collect(const Instruction& product, Index writer, const Operand& destination, bool negated,
               int depth, std::vector<Term>& terms) {
    const auto readers =
        destination.kind == Kind::reg ? def_use_.readers(writer, destination.index) : std::nullopt;
    if (!readers || depth >= max_copy_depth) return false;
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

  // Whether the product is in a loop that the sum comes after.
  [[nodiscard]] bool leaves_loop(Index product, Index sum) const {
    for (Index at = product; at < sum; ++at) {
      const Instruction& branch = function_.body[at];
      if (branch.opcode == "bra" && !branch.operands.empty() &&
          branch.operands[0].kind == Kind::label &&
          function_.labels[branch.operands[0].index] <= product) {
        return true;
      }
    }
    return false;
  }

  // A product can be fused if every use is a term of a different sum. The sums must be in its own
  // block, unless a factor is constant, so that fusing keeps no more registers alive.
  void consider(Index at) {
    const Instruction& product = function_.body[at];
    std::vector<Term> terms;
    if (!collect(product, at, product.operands[0], false, 0, terms)) return;
    std::ranges::sort(terms, {}, &Term::sum);
    if (std::ranges::adjacent_find(terms, {}, &Term::sum) != terms.end()) return;

    const Constancy first = constancy_of(function_, def_use_, at, product.operands[1]);
    const Constancy second = constancy_of(function_, def_use_, at, product.operands[2]);
    if (std::max(first, second) == Constancy::literal) return;  // folded, and so rounded
    const auto is_near = [&](const Term& term) { return blocks_[term.sum] == blocks_[at]; };
    if (std::min(first, second) == Constancy::variable && !std::ranges::all_of(terms, is_near))
      return;
    const auto is_past_loop = [&](const Term& term) {
      return !is_near(term) && leaves_loop(at, term.sum);
    };
    if (std::ranges::any_of(terms, is_past_loop)) return;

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
  std::vector<std::uint32_t> blocks_;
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
