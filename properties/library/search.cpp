#include "properties/library/search.h"

#include <rapidcheck/Random.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

using Status = Verdict::Status;

// If this many cases in a row test nothing, and none before them did, none will.
constexpr int patience = 200;
constexpr int fewest_idle_cases = 20;
// On a GPU each failing case may cost a new process, or a timeout.
constexpr std::chrono::seconds longest_shrinking{120};
constexpr int most_shrinks = 1000;

// Choices come in the order in which they were drawn, so sizes shrink before contents.
void shrink(const Judge& judge, Outcome& outcome) {
  const auto deadline = std::chrono::steady_clock::now() + longest_shrinking;
  const auto simplify = [&](std::size_t place) {
    for (const Choices& candidate : simpler(outcome.verdict.made, place)) {
      if (std::chrono::steady_clock::now() > deadline || outcome.shrinks >= most_shrinks) break;
      Verdict verdict = judge({candidate});
      if (verdict.status != Status::failed) continue;
      outcome.verdict = std::move(verdict);
      ++outcome.shrinks;
      return true;
    }
    return false;
  };
  for (int before = -1; before != outcome.shrinks;) {
    before = outcome.shrinks;
    for (std::size_t place = 0; place < outcome.verdict.made.list.size();) {
      if (!simplify(place)) ++place;
    }
  }
}

Outcome explained(const Judge& judge, const Plan& plan, Outcome outcome) {
  if (outcome.verdict.status != Status::failed || !plan.explains) return outcome;
  if (plan.shrinks) shrink(judge, outcome);
  Verdict again = judge({outcome.verdict.made, true});
  if (again.status == Status::failed) {
    outcome.verdict = std::move(again);
  } else {
    outcome.verdict.input = again.input;
    outcome.verdict.reason += "It passed when it was run again, so the fault comes and goes.\n";
  }
  return outcome;
}

// Why cases tested nothing.
class Excuses {
 public:
  void add(const Verdict& verdict) {
    ++counts_[verdict.reason];
    ++(verdict.status == Status::discarded ? discarded : inapplicable);
  }

  [[nodiscard]] std::string commonest() const {
    return std::ranges::max_element(counts_, {}, [](const auto& entry) { return entry.second; })
        ->first;
  }

  std::int64_t discarded = 0;
  std::int64_t inapplicable = 0;

 private:
  std::map<std::string, int> counts_;
};

}  // namespace

Outcome search(const Judge& judge, const Plan& plan) {
  Outcome outcome;
  Excuses excuses;
  bool launched = false;
  const auto passes = [&](const Choices& choices) {
    outcome.verdict = judge({choices});
    const Status status = outcome.verdict.status;
    launched = launched || outcome.verdict.launched;
    if (status == Status::discarded || status == Status::inapplicable) {
      excuses.add(outcome.verdict);
    } else {
      ++outcome.cases;
    }
    return status != Status::failed && status != Status::invalid;
  };
  if (!std::ranges::all_of(plan.first, passes)) return explained(judge, plan, outcome);

  const int wanted = outcome.cases + plan.cases;
  const std::int64_t most_excuses =
      std::max<std::int64_t>(std::int64_t{plan.cases} * plan.discards_per_case, patience);
  rc::Random random(plan.seed);
  // A few cases may all be empty, and launch nothing.
  const auto wants_more = [&] {
    return outcome.cases < wanted ||
           (!launched && plan.cases != 0 && outcome.cases < fewest_idle_cases);
  };
  while (wants_more() && excuses.discarded + excuses.inapplicable <
                             (outcome.cases == 0 ? patience : most_excuses)) {
    if (!passes({.list = {}, .seed = random.next()})) return explained(judge, plan, outcome);
  }

  const bool gave_up = outcome.cases < wanted || outcome.cases == 0;
  if (gave_up && excuses.discarded > excuses.inapplicable) {
    outcome.verdict = {Status::invalid,
                       text("the description can produce too little: it gave ", outcome.cases,
                            " cases and discarded ", excuses.discarded,
                            ", most for breaking the assumption that ", excuses.commonest())};
  } else if (outcome.cases == 0) {
    outcome.verdict = {Status::inapplicable, excuses.commonest()};
  } else if (!launched) {
    outcome.verdict = {Status::invalid, text("no kernel was launched in any of ", outcome.cases,
                                             " cases, so nothing was tested")};
  } else {
    outcome.verdict = {};
  }
  return outcome;
}

}  // namespace tilecheck::properties
