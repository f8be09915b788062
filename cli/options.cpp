#include "cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <iostream>
#include <map>
#include <utility>

namespace tilecheck::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_columns = 100;

// The options that follow a program's name are the program's own.
std::vector<po::option> take_rest(Arguments& words) {
  std::vector<po::option> rest;
  // Boost also tries its parsers on an option's value, which it passes alone.
  if (words.size() < 2 || words.front().starts_with('-')) return rest;
  for (std::string& word : words) {
    po::option& option = rest.emplace_back();
    option.value = option.original_tokens = {std::move(word)};
    option.position_key = std::numeric_limits<int>::max();  // as after "--"
  }
  words.clear();
  return rest;
}

}  // namespace

struct Options::State {
  std::string introduction;
  std::string epilogue;
  po::options_description description{"Options", help_columns};
  std::map<std::string, Handler> handlers;
  Arguments* rest = nullptr;
  Arguments* echo = nullptr;
  bool options_may_follow = false;

  void add(const char* name, const po::value_semantic* value, const std::string& help,
           Handler handler) {
    description.add_options()(name, value, help.c_str());
    const std::string& long_name = description.options().back()->long_name();
    handlers[long_name] = [handler = std::move(handler), words = echo, long_name,
                           takes_value = value->max_tokens() != 0](const std::string& text) {
      handler(text);
      if (words == nullptr) return;
      words->push_back("--" + long_name);
      if (takes_value) words->push_back(text);
    };
  }

  [[nodiscard]] std::vector<po::option> split(const Arguments& arguments) const {
    // An abbreviation that works today would break scripts when an option is added.
    constexpr int style =
        po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    try {
      return po::command_line_parser(arguments)
          .options(description)
          .style(style)
          .extra_style_parser([this](Arguments& words) {
            return options_may_follow ? std::vector<po::option>() : take_rest(words);
          })
          .run()
          .options;
    } catch (const po::error& error) {
      throw UsageError(error.what());
    }
  }
};

Options::Options(std::string introduction, std::string epilogue)
    : state_(std::make_unique<State>()) {
  state_->introduction = std::move(introduction);
  state_->epilogue = std::move(epilogue);
}

Options::~Options() = default;

void Options::add_flag(const char* name, const std::string& help, bool& value) {
  state_->add(name, po::bool_switch(), help, [&value](const std::string&) { value = true; });
}

void Options::add(const char* name, const char* placeholder, const std::string& help,
                  Handler handler) {
  state_->add(name, po::value<std::string>()->value_name(placeholder), help, std::move(handler));
}

void Options::add(const char* name, const char* placeholder, const std::string& help,
                  std::string& value) {
  add(name, placeholder, help, [&value](const std::string& text) {
    if (text.empty()) throw UsageError("must not be empty");
    value = text;
  });
}

void Options::add_words(const char* name, const std::string& help,
                        const std::vector<std::string>& words,
                        const std::function<void(std::size_t)>& handler) {
  const std::string list = fmt::to_string(fmt::join(words, ", "));
  const std::string full_help = fmt::format("{}: {} (default: {})", help, list, words.front());
  add(name, "NAME", full_help, [=](const std::string& text) {
    const auto chosen = std::ranges::find(words, text);
    if (chosen == words.end()) throw UsageError("expected one of " + list);
    handler(chosen - words.begin());
  });
}

void Options::echo_into(Arguments* words) { state_->echo = words; }

void Options::add_rest(Arguments& rest) { state_->rest = &rest; }

void Options::add_operands(Arguments& operands) {
  state_->rest = &operands;
  state_->options_may_follow = true;
}

bool Options::parse(const Arguments& arguments) {
  state_->description.add_options()("help,h", "Print this help");
  const std::vector<po::option> given = state_->split(arguments);
  if (std::ranges::find(given, "help", &po::option::string_key) != given.end()) {
    std::cout << state_->introduction << "\n\n" << state_->description;
    if (!state_->epilogue.empty()) std::cout << '\n' << state_->epilogue << '\n';
    return false;
  }
  for (const po::option& option : given) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.string_key.empty()) {
      if (state_->rest == nullptr) throw UsageError(fmt::format("unexpected word '{}'", value));
      state_->rest->push_back(value);
      continue;
    }
    try {
      state_->handlers.at(option.string_key)(value);
    } catch (const std::exception& error) {
      throw UsageError(fmt::format("--{}: {}", option.string_key, error.what()));
    }
  }
  return true;
}

std::uint64_t Options::parse_number(const std::string& text, std::uint64_t least,
                                    std::uint64_t most) {
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || value < least || value > most) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

}  // namespace tilecheck::cli
