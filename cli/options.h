// A subcommand's options, on Boost.Program_options, which only options.cpp has to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "cli/command.h"

namespace tilecheck::cli {

// A name is "long" or "long,s". An exception from a handler becomes a UsageError that names the
// option.
class Options {
 public:
  using Handler = std::function<void(const std::string&)>;

  // --help prints `introduction`, the options, then `epilogue`.
  explicit Options(std::string introduction, std::string epilogue = {});
  ~Options();

  void add_flag(const char* name, const std::string& help, bool& value);
  void add(const char* name, const char* placeholder, const std::string& help, Handler handler);
  void add(const char* name, const char* placeholder, const std::string& help, std::string& value);
  template <typename Number>
  void add_number(const char* name, const std::string& help, Number& value, std::uint64_t least = 0,
                  std::uint64_t most = static_cast<Number>(-1)) {
    add(name, "N", help, [&value, least, most](const std::string& text) {
      value = static_cast<Number>(parse_number(text, least, most));
    });
  }
  template <typename Value>
  void add_choice(
      const char* name, const std::string& help, Value& value,
      std::initializer_list<std::pair<const char*, std::type_identity_t<Value>>> choices) {
    std::vector<std::string> words;
    std::vector<Value> values;
    for (const auto& [word, meaning] : choices) {
      words.emplace_back(word);
      values.push_back(meaning);
    }
    add_words(name, help, words, [&value, values](std::size_t chosen) { value = values[chosen]; });
  }
  // Takes the first word that is no option, and every word after it.
  void add_rest(Arguments& rest);

  // False if it printed the help instead. Throws UsageError.
  [[nodiscard]] bool parse(const Arguments& arguments);

 private:
  void add_words(const char* name, const std::string& help, const std::vector<std::string>& words,
                 const std::function<void(std::size_t)>& handler);
  static std::uint64_t parse_number(const std::string& text, std::uint64_t least,
                                    std::uint64_t most);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecheck::cli
