// Runs cases in another process. On a GPU a fault leaves a process unable to go on, and a hang can
// only be ended by killing it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "properties/library/trial.h"

namespace tilecheck::properties {

struct Subject {
  Description describe;
  Property property;
  Options options;
};

// Those of every battery's tests. They are listed before any test runs, so every worker has them.
std::vector<Subject>& battery_subjects();

// How a worker comes to the subject of a search.
struct Errand {
  std::string test;
  int search = 0;                      // counts the searches of that test, from 0
  std::optional<std::size_t> battery;  // its place in battery_subjects()
  double seconds = 0;
};

// A worker is this program again, running the same test as far as the same search. A GPU takes
// about a second to start one, so a battery's worker stays for the next battery test.
class Worker {
 public:
  explicit Worker(Errand errand);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Starts a process if need be. Its death, or its silence for too long, is the case's failure.
  Verdict judge(const Question& question);

 private:
  void start();
  // Returns its wait status.
  static int stop();

  Errand errand_;
  bool has_seen_a_failure_ = false;
};

bool is_worker();
// In a worker: answers questions for good if this is its search, and otherwise returns.
void serve(int search, const Subject& subject);

}  // namespace tilecheck::properties
