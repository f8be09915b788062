// Seeded sequences of mbarrier operations, with every state token and the result of every test.
#include <algorithm>

#include "tests/conformance/async/device.cuh"
#include "tests/conformance/async/harness.h"

namespace tilecheck::testing {
namespace {

enum class Operation : std::uint32_t {
  init,
  arrive,
  arrive_many,
  arrive_no_complete,
  arrive_expect,
  drop,
  drop_no_complete,
  drop_expect,
  expect,
  complete,
  count,
};

struct Step {
  Operation operation;
  std::uint32_t value;
  std::uint32_t lanes;  // how many take part
};

struct Observation {
  std::uint64_t token;
  std::uint32_t pending;
  std::uint32_t tests;
};

#define MBARRIER(text) asm volatile(text : "+l"(token) : "r"(barrier), "r"(step.value) : "memory")
#define TEST(text, operand)                                                          \
  asm volatile("{ .reg .pred p; " text "; shl.b32 %0, %0, 1; @p or.b32 %0, %0, 1; }" \
               : "+r"(seen.tests)                                                    \
               : "r"(barrier), operand                                               \
               : "memory")

__device__ std::uint64_t perform(const Step& step, std::uint32_t barrier) {
  std::uint64_t token = 0;
  switch (step.operation) {
    case Operation::init:
      MBARRIER("mbarrier.init.shared::cta.b64 [%1], %2;");
      break;
    case Operation::arrive:
      MBARRIER("mbarrier.arrive.shared.b64 %0, [%1];");
      break;
    case Operation::arrive_many:
      MBARRIER("mbarrier.arrive.relaxed.cta.shared.b64 %0, [%1], %2;");
      break;
    case Operation::arrive_no_complete:
      MBARRIER("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;");
      break;
    case Operation::arrive_expect:
      MBARRIER("mbarrier.arrive.expect_tx.release.cluster.shared.b64 %0, [%1], %2;");
      break;
    case Operation::drop:
      MBARRIER("mbarrier.arrive_drop.shared.b64 %0, [%1], %2;");
      break;
    case Operation::drop_no_complete:
      MBARRIER("mbarrier.arrive_drop.noComplete.shared.b64 %0, [%1], %2;");
      break;
    case Operation::drop_expect:
      MBARRIER("mbarrier.arrive_drop.expect_tx.shared.b64 %0, [%1], %2;");
      break;
    case Operation::expect:
      MBARRIER("mbarrier.expect_tx.relaxed.cta.shared.b64 [%1], %2;");
      break;
    default:
      MBARRIER("mbarrier.complete_tx.relaxed.cta.shared.b64 [%1], %2;");
      break;
  }
  return token;
}

__global__ void run_steps(const Step* steps, unsigned count, Observation* observations) {
  __shared__ std::uint64_t object;
  const std::uint32_t barrier = shared_address(&object);
  for (unsigned i = 0; i < count; ++i) {
    const Step step = steps[i];
    Observation seen{};
    if (threadIdx.x < step.lanes) seen.token = perform(step, barrier);
    __syncwarp();
    if (threadIdx.x < step.lanes && (step.operation == Operation::arrive_no_complete ||
                                     step.operation == Operation::drop_no_complete)) {
      asm("mbarrier.pending_count.b64 %0, %1;" : "=r"(seen.pending) : "l"(seen.token));
    }
    TEST("mbarrier.test_wait.shared.b64 p, [%1], %2", "l"(seen.token));
    TEST("mbarrier.test_wait.parity.shared.b64 p, [%1], %2", "r"(0));
    TEST("mbarrier.try_wait.parity.shared.b64 p, [%1], %2, 10", "r"(1));
    seen.token >>= 32;  // the hardware leaves the low word undefined
    observations[i * 32 + threadIdx.x] = seen;
    __syncwarp();
  }
}

// Follows the counts, to draw only steps that PTX allows.
class Script {
 public:
  Script(std::uint64_t seed, unsigned count, unsigned most_lanes)
      : random_(seed), expected_(count), pending_(count), steps_{{Operation::init, count, 1}} {
    while (steps_.size() < 48) {
      const auto operation =
          static_cast<Operation>(1 + random_.below(static_cast<unsigned>(Operation::count) - 1));
      const unsigned lanes = 1 + random_.below(most_lanes);
      try_step(operation, lanes);
    }
  }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

 private:
  void try_step(Operation operation, unsigned lanes) {
    using enum Operation;
    const bool drops = operation >= drop && operation <= drop_expect;
    const bool expects =
        operation == arrive_expect || operation == drop_expect || operation == expect;
    const bool must_not_complete = operation == arrive_no_complete || operation == drop_no_complete;
    Step step{operation, 1 + random_.below(std::max(1U, pending_ / lanes)), lanes};
    unsigned arrivals = operation >= expect ? 0 : lanes;
    int bytes = 0;
    if (operation == complete && bytes_ > 0) {
      step = {complete, static_cast<unsigned>(bytes_), 1};
      bytes = -bytes_;
    } else if (expects || operation == complete) {
      step.value = bytes_ < 0 && expects && lanes == 1 ? -bytes_ : 1 + random_.below(500);
      bytes = static_cast<int>(step.value * lanes) * (expects ? 1 : -1);
    } else if (operation != arrive) {
      arrivals *= step.value;
    }
    if (arrivals + (must_not_complete ? 1 : 0) > pending_) return;
    if (drops && (arrivals >= expected_ || random_.below(3) != 0)) return;
    if (arrivals == 0 && pending_ == 0 && lanes > 1) return;
    expected_ -= drops ? arrivals : 0;
    pending_ -= arrivals;
    bytes_ += bytes;
    if (pending_ == 0 && bytes_ == 0) pending_ = expected_;
    steps_.push_back(step);
  }

  Random random_;
  unsigned expected_;
  unsigned pending_;
  int bytes_ = 0;
  std::vector<Step> steps_;
};

void run() {
  for (const unsigned lanes : {1, 4, 32}) {
    for (const unsigned count : {1, 2, 5, 32, 100, 1024, (1 << 20) - 1}) {
      const std::vector<Step> steps = Script(count + lanes, count, lanes).steps();
      Bytes packed(steps.size() * sizeof(Step));
      std::memcpy(packed.data(), steps.data(), packed.size());
      const DeviceBytes script(packed);
      const DeviceBytes observations(background(steps.size() * 32 * sizeof(Observation)));
      run_steps<<<1, 32>>>(script.data<Step>(), steps.size(), observations.data<Observation>());
      if (raw_dump()) report("steps", packed);
      report("count " + std::to_string(count) + " lanes " + std::to_string(lanes),
             observations.read());
    }
  }
}

}  // namespace
}  // namespace tilecheck::testing

int main() { tilecheck::testing::run(); }
