// One case, put to one property.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "properties/library/compare.h"
#include "properties/library/scene.h"
#include "tilecheck/properties/property.h"

namespace tilecheck::properties {

struct Verdict {
  enum class Status : std::uint8_t { passed, failed, discarded, inapplicable, invalid };

  Status status = Status::passed;
  std::string reason{};
  std::string input{};  // only when the trial explains
  Choices made{};
  bool launched = false;
};

struct Question {
  Choices choices;
  bool explain = false;   // worth more runs, and more text
  std::string section{};  // its name in a nightly
};

using Judge = std::function<Verdict(const Question&)>;

// `before_launch` is given what is known so far, in case the launch never returns.
Verdict judge(const Description& describe, const Property& property, const Options& options,
              const Question& question,
              const std::function<void(const Verdict&)>& before_launch = {});

// The description has nothing that the property could test; it says what is missing.
struct Inapplicable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Trial {
 public:
  using Precondition = std::function<void(Scene&)>;

  Trial(const Description& describe, const Options& own_options, const Question& question,
        const std::function<void(const Verdict&)>& before_launch)
      : options(own_options),
        describe_(describe),
        question_(question),
        before_launch_(before_launch) {}

  // Runs the description, then the precondition, which may throw Inapplicable, then the kernels.
  // `setting` says what the variation is, such as "with 2 SMs". A failure that leaves no results
  // ends the trial.
  const Scene& run(const Variation& variation = {}, const std::string& setting = {},
                   const Precondition& precondition = {});

  // Holds a scene's output to what `source`, such as "the reference", gives.
  void compare(const Scene& scene, const Storage& output, const Elements& expected,
               const Tolerance& tolerance, const std::string& source);
  void fail(const std::string& reason);
  // Where a kernel last wrote an element, for a failure.
  std::string writer_of(const Scene& scene, const Storage& output, std::int64_t flat);

  const Options& options;
  Verdict verdict;

 private:
  struct Launched {
    const Scene* scene;
    std::string problems;
    bool has_results;
  };

  Launched launch(const Variation& variation, const Precondition& precondition);

  const Description& describe_;
  const Question& question_;
  const std::function<void(const Verdict&)>& before_launch_;
  std::vector<std::unique_ptr<Scene>> scenes_;
  std::string setting_;
};

}  // namespace tilecheck::properties
