// Vector clocks for the work of streams and graphs.
#pragma once

#include "sim/events/order.h"

namespace tilecheck::runtime {

using events::TimelineClock;

void join(TimelineClock& clock, const TimelineClock& more);

// A place in a stream or a graph, as the work that has ended for whatever comes next.
struct OrderPoint {
  // Kernels may start sooner than `ended` says, and then reach it by griddepcontrol.wait.
  TimelineClock ended;
  TimelineClock at_launch;               // of any kernel
  TimelineClock at_programmatic_launch;  // of one that has asked to overlap its predecessor

  static OrderPoint after(const TimelineClock& clock) { return {clock, clock, clock}; }
  // As ordinary and programmatic events, or edges of a graph, pass it on.
  [[nodiscard]] OrderPoint complete() const { return after(ended); }
  [[nodiscard]] OrderPoint triggered() const {
    return {ended, at_programmatic_launch, at_programmatic_launch};
  }

  void follow(const OrderPoint& other);
  void follow(const TimelineClock& clock);
};

// Work joins any timeline whose last work it follows, so there are about as many timelines as there
// have ever been pieces of work in flight at once, however many streams and graphs come and go.
class Timelines {
 public:
  // Places work that starts once `ended` is over, and adds the work to that clock.
  events::WorkOrder place(TimelineClock& ended);

  // The host has waited for this.
  void learn(const TimelineClock& clock) { join(over_, clock); }
  void learn_everything() { over_ = placed_; }
  // What has ended for all future work.
  [[nodiscard]] const TimelineClock& over() const { return over_; }

 private:
  TimelineClock placed_;
  TimelineClock over_;
};

}  // namespace tilecheck::runtime
