// Runs cases in another process. On a GPU a fault leaves a process unable to go on, and a hang can
// only be ended by killing it.
#pragma once

#include <sys/types.h>

#include <string>

#include "properties/library/trial.h"

namespace tilecheck::properties {

// A worker is this program again, running the same test as far as the same search.
class Worker {
 public:
  // `search` counts the searches of that test, from 0.
  Worker(std::string test, int search, double seconds);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  // Starts a process if need be. Its death, or its silence for too long, is the case's failure.
  Verdict judge(const Question& question);

 private:
  void start();
  // Returns its wait status.
  int stop();

  std::string test_;
  int search_;
  double seconds_;
  pid_t process_ = 0;
  int socket_ = -1;
};

bool is_worker();
// In a worker: answers questions for good if this is its search, and otherwise returns.
void serve(int search, const Description& describe, const Property& property,
           const Options& options);

}  // namespace tilecheck::properties
