#include "sim/exec/undefined/rule.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "sim/exec/decode/decoder.h"

namespace tilecheck::exec::undefined {
namespace {

void use_every_operand(const Step& step, const Rule& rule) {
  const unsigned writes = step.op.info->writes;
  for (unsigned operand = writes; operand < operand_count(step); ++operand) {
    check_operand(step, operand, static_cast<Use>(rule.variant));
  }
  for (unsigned operand = 0; operand < writes; ++operand) write_shadows(step, operand, Shadow{});
}

}  // namespace

Spelling::Spelling(std::string_view instruction) : text_(instruction) {
  for (const auto part : std::views::split(instruction, '.') | std::views::drop(1)) {
    const std::string_view modifier = modifiers_.emplace_back(part.begin(), part.end());
    if (const auto type = ptx::type_named(modifier)) types_.push_back(*type);
  }
  if (types_.empty()) types_.push_back(ptx::Type::b64);
}

bool Spelling::is(std::initializer_list<std::string_view> prefixes) const {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return text_.starts_with(prefix) &&
           (text_.size() == prefix.size() || text_[prefix.size()] == '.');
  });
}

bool Spelling::has(std::string_view modifier) const {
  return std::ranges::find(modifiers_, modifier) != modifiers_.end();
}

AddressSpace Spelling::space() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = Decoder::space_named(modifier)) return *space;
  }
  return AddressSpace::generic;
}

unsigned Spelling::vector_length() const {
  if (has("v8")) return 8;
  if (has("v4")) return 4;
  return has("v2") ? 2 : 1;
}

Rule rule_for_effect(const Subject& subject) {
  const Spelling& spelling = subject.spelling;
  const Use use = spelling.is({"brx", "call"})             ? Use::branch
                  : spelling.is({"prefetch", "prefetchu"}) ? Use::address
                                                           : Use::operand;
  return {.apply = use_every_operand, .variant = static_cast<std::uint8_t>(use)};
}

void run_alone(const Op& op, Warp& warp, std::byte* registers, LaneMask active) {
  const std::array<Op, 2> ops{op, Op{.run = stop_running}};
  op.run(ops.data(), warp, registers, active);
}

void check_use(const Step& step, Slot slot, Storage storage, Use use, LaneMask lanes) {
  RegisterShadows& registers = shadow_of(step.warp).registers;
  LaneMask undefined = 0;
  Shadow worst;
  registers[slot].for_each(lanes, [&](LaneMask same, const Shadow& shadow) {
    if ((shadow.bits & bits_in(storage)) == 0) return;
    undefined |= same;
    worst |= shadow;
  });
  if (undefined == 0) return;
  report_use(step.warp, step.op.site, use, undefined, worst.tag);
  registers.write(slot, undefined);
}

}  // namespace tilecheck::exec::undefined
