// A subcommand's options, on Boost.Program_options, which only options.cpp has to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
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
  // The first choice is the default.
  template <typename Value>
  void add_choice(const char* name, const std::string& help,
                  const std::vector<std::pair<std::string, Value>>& choices, Value& value) {
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices) words.push_back(choice.first);
    value = choices.front().second;
    add_words(name, help, words, [&value, choices](std::size_t i) { value = choices[i].second; });
  }
  // The options added from now on are also copied to `words` when they are given. Null ends that.
  void echo_into(Arguments* words);
  // Takes the first word that is no option, and every word after it.
  void add_rest(Arguments& rest);
  // Or takes the words that are no options, wherever they stand.
  void add_operands(Arguments& operands);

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
