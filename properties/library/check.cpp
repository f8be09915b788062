// Searches as GoogleTest tests: their settings, their saved cases, and what they print.
#include <rapidcheck/detail/Configuration.h>
#include <tilecheck/control.h>

#include <cerrno>
#include <iostream>
#include <optional>
#include <utility>

#include "properties/library/findings.h"
#include "properties/library/mutation.h"
#include "properties/library/saved_cases.h"
#include "properties/library/search.h"
#include "properties/library/sections.h"
#include "properties/library/text.h"
#include "properties/library/worker.h"
#include "tilecheck/properties.h"

namespace tilecheck::properties {
namespace {

using Status = Result::Status;

std::string shell_word(const std::string& word) {
  const char* const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

const testing::TestInfo& running_test() {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) throw Invalid("a property can only be checked inside a GoogleTest test");
  return *test;
}

std::string test_name() {
  return text(running_test().test_suite_name(), '.', running_test().name());
}

// How many searches the running test has made before this one.
int next_search() {
  static std::pair<const testing::TestInfo*, testing::TimeInMillis> run;
  static int count = 0;
  const decltype(run) current{&running_test(), running_test().result()->start_timestamp()};
  if (std::exchange(run, current) != current) count = 0;
  return count++;
}

// One search of the running test.
class Session {
 public:
  Session(const Property& property, const Options& options, bool is_check)
      : title_(running_test().name() == property.name ? test_name()
                                                      : test_name() + '.' + property.name),
        is_check_(is_check) {
    rc::detail::Configuration defaults;
    defaults.testParams.seed = control::seed();
    defaults.testParams.maxSuccess = options.cases;
    try {
      settings_ = rc::detail::configFromString(variable("RC_PARAMS"), defaults).testParams;
    } catch (const std::exception& error) {
      throw Invalid(text("RC_PARAMS: ", error.what()));
    }
    if (settings_.maxSuccess < 1) throw Invalid("a property needs at least one case");
  }

  [[nodiscard]] Plan plan() const {
    Plan plan{{},
              settings_.seed ^ hash_of(title_),
              settings_.maxSuccess,
              settings_.maxDiscardRatio,
              !settings_.disableShrinking,
              !wants_only_a_verdict()};
    if (!is_check_) return plan;
    if (!only_case_.empty()) {
      try {
        return {.first = {read_saved_case(only_case_)}, .shrinks = false};
      } catch (const std::exception& error) {
        throw Invalid(text("cannot use TILECHECK_CASE, ", only_case_, ": ", error.what()));
      }
    }
    for (const std::filesystem::path& file : SavedCases(title_).files()) {
      try {
        plan.first.push_back(read_saved_case(file));
      } catch (const std::exception& error) {
        std::cerr << "warning: the saved failure " << file.string()
                  << " was not tried, and is left in place: " << error.what() << '\n';
      }
    }
    return plan;
  }

  // Saves the case.
  [[nodiscard]] std::string how_to_repeat(const Choices& choices) const {
    if (!is_check_ || wants_only_a_verdict()) return {};
    std::string note;
    std::string setting = "TILECHECK_CASE=" + shell_word(only_case_);
    try {
      if (only_case_.empty())
        setting = "TILECHECK_CASE=" + shell_word(SavedCases(title_).save(choices));
    } catch (const std::exception& error) {
      note = text("The case could not be saved: ", error.what(), '\n');
      setting =
          text("RC_PARAMS='seed=", settings_.seed, " max_success=", settings_.maxSuccess, '\'');
    }
    // `tilecheck run FILE.cu` removes the program that it has compiled.
    const std::string source = variable("TILECHECK_SOURCE");
    const std::string program = source.empty() ? program_invocation_name : source;
    const std::string simulator =
        control::is_simulated() ? variable("TILECHECK_COMMAND") + ' ' : "";
    return text(note, "To repeat it:\n  ", setting, ' ', simulator, shell_word(program), ' ',
                shell_word("--gtest_filter=" + test_name()), '\n');
  }

 private:
  // A mutant's failures are not the kernel's.
  [[nodiscard]] bool wants_only_a_verdict() const { return is_check_ && is_mutant(); }

  std::string title_;
  bool is_check_;  // or else it is for `evaluate`, which uses no files
  std::string only_case_ = variable("TILECHECK_CASE");
  rc::detail::TestParams settings_;
};

Result result_of(const Outcome& outcome, const Property& property, const Session& session) {
  const Verdict& verdict = outcome.verdict;
  if (verdict.status == Verdict::Status::passed) return {};
  if (verdict.status == Verdict::Status::invalid) throw Invalid(verdict.reason);
  if (verdict.status != Verdict::Status::failed) {
    return {Status::inapplicable,
            text(property.name, " has nothing to test in this description: ", verdict.reason)};
  }
  Result result{
      Status::failed,
      text(property.name, " failed on case ", outcome.cases, ", which shrank ", outcome.shrinks,
           " times, to:\n", verdict.input, verdict.reason, session.how_to_repeat(verdict.made))};
  for (const Choice& choice : verdict.made.list) result.smallest[choice.name] = choice.value;
  return result;
}

Result run_search(const Subject& subject, bool is_check,
                  std::optional<std::size_t> battery = std::nullopt) try {
  const Property& property = subject.property;
  const int number = next_search();
  if (is_worker()) {
    serve(number, subject);
    return {};
  }
  const std::string name = text(test_name(), '\n', number);
  if (is_check && (misses_the_mutant(name) || (is_mutant() && testing::Test::HasFailure()))) {
    return {};
  }
  if (property.needs_simulator && (!control::is_simulated() || follows_a_gpu())) {
    return {Status::skipped, property.name + " needs the simulator"};
  }
  if (const std::string earlier = take_findings(); !earlier.empty()) {
    throw Invalid("there were errors before its first case:\n" + earlier);
  }
  const Session session(property, subject.options, is_check);
  const bool is_isolated = !control::is_simulated() || variable("TILECHECK_ISOLATE") == "1";
  Worker worker({test_name(), number, battery, subject.options.seconds});
  const SearchSections sections(test_name(), number);
  const Judge ask = [&](Question question) {
    question.section = sections.name_for(question.choices);
    return is_isolated ? worker.judge(question)
                       : judge(subject.describe, property, subject.options, question);
  };
  const Footprint footprint(name);
  const Outcome outcome = search(ask, session.plan());
  footprint.save();
  return result_of(outcome, property, session);
} catch (const Invalid& error) {
  return {Status::invalid, text(subject.property.name, " cannot be checked: ", error.what())};
}

void report(const Result& result, const char* file, int line) {
  if (result.status == Status::skipped) GTEST_SKIP() << result.message;
  if (result.status != Status::passed) ADD_FAILURE_AT(file, line) << result.message;
}

class BatteryTest final : public testing::Test {
 public:
  explicit BatteryTest(std::function<void()> body) : body_(std::move(body)) {}

 private:
  void TestBody() override { body_(); }

  std::function<void()> body_;
};

}  // namespace

void check(const Description& describe, const Property& property, const Options& options,
           const char* file, int line) {
  report(run_search({describe, property, options}, true), file, line);
}

Result evaluate(const Description& describe, const Property& property, const Options& options) {
  return run_search({describe, property, options}, false);
}

bool add_battery(const char* suite, const Description& describe, const Options& options,
                 const char* file, int line) {
  for (const Property& property :
       {matches_reference(), writes_every_output_and_nothing_else(), ignores_padding(),
        never_reads_skipped_rows(), takes_an_empty_batch(), repeats_exactly(), is_deterministic(),
        rows_ignore_their_batch(), ignores_layout(), ignores_workspace(),
        stays_within_traffic_budget(), verifies()}) {
    const std::size_t place = battery_subjects().size();
    battery_subjects().push_back({describe, property, options});
    const auto body = [=] {
      Result result = run_search(battery_subjects()[place], true, place);
      if (result.status == Status::inapplicable) result.status = Status::skipped;
      report(result, file, line);
    };
    testing::RegisterTest(suite, property.name.c_str(), nullptr, nullptr, file, line,
                          [body]() -> testing::Test* { return new BatteryTest(body); });
  }
  return true;
}

}  // namespace tilecheck::properties
