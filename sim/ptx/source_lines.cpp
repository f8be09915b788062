#include "sim/ptx/source_lines.h"

#include <string>

#include "sim/ptx/expression.h"

namespace tilecheck::ptx {
namespace {

// Compilers escape quotes and backslashes, and write bytes outside ASCII as three octal digits.
std::string unquoted(std::string_view literal) {
  const std::string_view text = literal.substr(1, literal.size() - 2);
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 3);
    if (text[i] != '\\') {
      result += text[i];
    } else if (digits.size() == 3 && digits.find_first_not_of("01234567") == std::string::npos) {
      result += static_cast<char>(std::stoi(std::string(digits), nullptr, 8));
      i += digits.size();
    } else {
      result += text.substr(++i, 1);
    }
  }
  return result;
}

}  // namespace

void SourceLines::parse_file() {
  Lexer& lexer = context_.lexer;
  const std::uint32_t file = parse_file_number();
  std::string path = unquoted(lexer.expect(Token::Kind::string, "a file's name").text);
  if (lexer.at(Token::Kind::string)) path += "/" + unquoted(lexer.next().text);
  context_.module.files[file] = std::move(path);
  while (lexer.accept(",")) lexer.expect(Token::Kind::number, "a file's time or size");
}

void SourceLines::parse_location() {
  Lexer& lexer = context_.lexer;
  const Position position = parse_position();
  std::optional<std::uint32_t> inlined_at;
  if (lexer.accept(",")) {
    lexer.expect("function_name");
    if (!lexer.accept(".debug_str")) lexer.expect(Token::Kind::name, "a label");
    parse_offset(lexer);
    lexer.expect(",");
    lexer.expect("inlined_at");
    // The call is named by its position alone: it is the latest .loc there, itself maybe inlined.
    const Position call = parse_position();
    const auto known = latest_.find(call);
    inlined_at = known != latest_.end() ? known->second : add(call, std::nullopt);
  }
  current_ = add(position, inlined_at);
}

void SourceLines::start_function() {
  latest_.clear();
  current_.reset();
}

// nvcc puts each .file after the code that uses its number.
std::uint32_t SourceLines::parse_file_number() {
  auto& names = context_.module.files;
  const auto [entry, is_new] = files_.emplace(parse_count(context_.lexer, "a file's number"),
                                              static_cast<std::uint32_t>(names.size()));
  if (is_new) names.emplace_back();
  return entry->second;
}

SourceLines::Position SourceLines::parse_position() {
  return {parse_file_number(), parse_count(context_.lexer, "a line"),
          parse_count(context_.lexer, "a column")};
}

std::uint32_t SourceLines::add(const Position& position, std::optional<std::uint32_t> inlined_at) {
  auto& locations = context_.function.locations;
  const auto [entry, is_new] = latest_.try_emplace(position);
  if (is_new || locations[entry->second].inlined_at != inlined_at) {
    entry->second = static_cast<std::uint32_t>(locations.size());
    locations.push_back({position[0], position[1], position[2], inlined_at});
  }
  return entry->second;
}

}  // namespace tilecheck::ptx
