#include "tests/conformance/form.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <istream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/conformance/value_type.h"

namespace tilecheck::conformance {
namespace {

constexpr std::size_t none = std::string::npos;
constexpr std::string_view input_letters = "abcxyz";
constexpr std::string_view output_letters = "def";

// From "$T" to "u16|u32".
using Variables = std::map<std::string, std::string>;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != none; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a line has choices.
void expand(const std::string& line, const Variables& variables, std::vector<std::string>& lines) {
  const std::size_t start = line.find_first_of("$(");
  if (start == none) {
    lines.push_back(line);
  } else if (line[start] == '$') {
    const auto variable = variables.find(line.substr(start, 2));
    if (variable == variables.end()) throw std::runtime_error("a variable is not set");
    for (const std::string& value : split(variable->second, '|')) {
      expand(replace_all(line, variable->first, value), variables, lines);
    }
  } else {
    const std::size_t end = line.find(')', start);
    if (end == none) throw std::runtime_error("a parenthesis is not closed");
    for (const std::string& choice : split(line.substr(start + 1, end - start - 1), '|')) {
      expand(line.substr(0, start) + choice + line.substr(end + 1), variables, lines);
    }
  }
}

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' ||
         character == '%' || character == ':';
}

void declare(Form& form, char letter, const ValueType* type) {
  std::vector<Operand>* operands = &form.scratch;
  if (input_letters.find(letter) != none) operands = &form.inputs;
  if (output_letters.find(letter) != none) operands = &form.outputs;
  if (std::ranges::find(*operands, letter, &Operand::letter) != operands->end()) return;
  if (type == nullptr) throw std::runtime_error(std::string("no type for operand ") + letter);
  operands->push_back({letter, type});
}

Form parse(const std::string& text) {
  Form form;
  form.name = text;
  const ValueType* last_type = nullptr;
  for (auto next = text.begin(); next != text.end();) {
    const bool is_modifier = form.code.ends_with('.');
    const std::string word(
        next, std::max(next + 1, std::find_if_not(next, text.end(), is_word_character)));
    next += std::ssize(word);
    if (!is_modifier && word[0] >= 'a' && word[0] <= 'z' && (word.size() == 1 || word[1] == ':')) {
      declare(form, word[0], word.size() == 1 ? last_type : value_type_named(word.substr(2)));
      form.code += {'%', word[0]};
      continue;
    }
    if (const ValueType* type = value_type_named(word)) last_type = type;
    form.code += word;
  }
  if (form.outputs.empty()) throw std::runtime_error("a form has no output");
  return form;
}

}  // namespace

std::vector<Form> read_forms(std::istream& table) {
  std::vector<Form> forms;
  Variables variables;
  int number = 0;
  for (std::string line; std::getline(table, line);) {
    ++number;
    for (std::string more; table.peek() == ' ' && std::getline(table, more); ++number) {
      line += ' ' + more.erase(0, more.find_first_not_of(' '));
    }
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('$') && line.find(" = ") == 2) {
      variables[line.substr(0, 2)] = line.substr(5);
      continue;
    }
    try {
      std::vector<std::string> expanded;
      expand(line, variables, expanded);
      for (const std::string& text : expanded) forms.push_back(parse(text));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return forms;
}

}  // namespace tilecheck::conformance
