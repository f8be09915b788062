#include "sim/ptx/scopes.h"

#include <fmt/core.h>

#include <charconv>
#include <ranges>
#include <utility>

#include "sim/ptx/limits.h"

namespace tilecheck::ptx {

void Scopes::close(Function& function) {
  Scope closing = std::move(scopes_.back());
  scopes_.pop_back();
  const Token* undefined = nullptr;
  for (auto& [name, use] : closing.label_uses) {
    if (const auto label = closing.labels.find(name); label != closing.labels.end()) {
      for (const std::uint32_t index : use.indices) function.labels[index] = label->second;
    } else if (in_function()) {
      LabelUse& outer = scopes_.back().label_uses[name];
      if (outer.indices.empty()) outer.first = use.first;
      outer.indices.insert(outer.indices.end(), use.indices.begin(), use.indices.end());
    } else if (undefined == nullptr || use.first.offset < undefined->offset) {
      undefined = &use.first;
    }
  }
  if (undefined != nullptr)
    lexer_.fail(*undefined, in_quotes(undefined->text) + " is not declared");
}

void Scopes::declare_in(Scope& scope, const Token& name, Symbol symbol) const {
  if (!scope.symbols.emplace(name.text, symbol).second) {
    lexer_.fail(name, in_quotes(name.text) + " is declared twice");
  }
}

void Scopes::declare_range(const Token& prefix, std::uint32_t count, Symbol symbol) {
  if (!scopes_.back().ranges.emplace(prefix.text, Range{count, symbol}).second) {
    lexer_.fail(prefix, in_quotes(prefix.text) + " is declared twice");
  }
}

Symbol* Scopes::find(std::string_view name) {
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::uint32_t number = 0;
  const bool is_numbered =
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number).ec ==
      std::errc();
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.symbols.find(name); found != scope.symbols.end()) {
      return &found->second;
    }
    const auto range = is_numbered ? scope.ranges.find(prefix) : scope.ranges.end();
    if (range != scope.ranges.end() && number < range->second.count) {
      return &scope.symbols.emplace(name, range->second.symbol).first->second;
    }
  }
  return nullptr;
}

const Symbol* Scopes::find_in_module(std::string_view name) const {
  const auto found = scopes_.front().symbols.find(name);
  return found == scopes_.front().symbols.end() ? nullptr : &found->second;
}

void Scopes::define_label(const Token& name, const Function& function) {
  const auto position = static_cast<std::uint32_t>(function.body.size());
  if (!scopes_.back().labels.emplace(name.text, position).second) {
    lexer_.fail(name, "the label " + in_quotes(name.text) + " is defined twice");
  }
}

std::uint32_t Scopes::use_label(const Token& name, Function& function) {
  LabelUse& use = scopes_.back().label_uses[name.text];
  if (use.indices.empty()) {
    use.first = name;
    use.indices.push_back(static_cast<std::uint32_t>(function.labels.size()));
    function.labels.push_back(0);
  }
  return use.indices.front();
}

Token Scopes::numbered(const Token& prefix, std::uint64_t number) {
  numbered_bytes_ += prefix.text.size();
  if (numbered_names_.size() == limits::expanded_names || numbered_bytes_ > limits::text_bytes) {
    lexer_.fail(prefix, fmt::format("numbered names are over the limit of {}, or of {} bytes",
                                    limits::expanded_names, limits::text_bytes));
  }
  Token name = prefix;
  name.text = numbered_names_.emplace_back(fmt::format("{}{}", prefix.text, number));
  return name;
}

}  // namespace tilecheck::ptx
