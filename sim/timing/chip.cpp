#include "sim/timing/chip.h"

#include <cstdlib>
#include <string>

#include "sim/timing/crossbar.h"
#include "sim/timing/dram_channels.h"
#include "sim/timing/l2_slices.h"
#include "sim/timing/sm.h"

// SystemC's library refers to it, for programs that have no main() of their own.
int sc_main(int /*count*/, char* /*arguments*/[]) { return EXIT_FAILURE; }

namespace tilecheck::timing {
namespace {

// Temporal decoupling: an SM runs this far ahead of SystemC's time before the next has its turn.
constexpr Ticks quantum = 64 * ticks_per_cycle;

struct Progress {
  Launch* launch = nullptr;
  const DramChannels* dram = nullptr;
  std::vector<Cluster*> finished;
};

class SmModule final : public sc_core::sc_module, public Initiator, public Surroundings {
 public:
  SC_HAS_PROCESS(SmModule);

  SmModule(const sc_core::sc_module_name& name, std::uint32_t index, Progress& progress)
      : sc_module(name), sm(index, *this), progress_(progress) {
    payload_.set_extension(&transit_);
    SC_METHOD(run_quantum);
    sensitive << due_;
    dont_initialize();
  }
  ~SmModule() override { payload_.clear_extension(&transit_); }

  Ticks transport(const Request& request) override {
    const bool reads =
        request.kind == events::AccessKind::load || request.kind == events::AccessKind::prefetch;
    payload_.set_command(reads ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    payload_.set_address(static_cast<std::uint64_t>(request.outcome.line) * memory::line_bytes);
    transit_.request = &request;
    transit_.served = request.sent;
    transit_.not_before = 0;
    sc_core::sc_time delay;
    out->b_transport(payload_, delay);
    return std::max(transit_.served + static_cast<Ticks>(delay.value()), transit_.not_before);
  }

  // An event keeps the earliest of its notifications.
  void wake(Ticks time) override {
    if (is_running_) return;
    const auto now = static_cast<Ticks>(simcontext()->time_stamp().value());
    due_.notify(time_of(std::max<Ticks>(time - time % quantum - now, 0)));
  }

  Sm sm;

 private:
  void run_quantum() {
    const auto now = static_cast<Ticks>(simcontext()->time_stamp().value());
    transit_.quantum_start = now;
    const auto cycles = [](Ticks ticks) { return static_cast<double>(ticks) / ticks_per_cycle; };
    progress_.launch->caches->set_time(cycles(now - progress_.launch->start),
                                       cycles(progress_.dram->backlog(now)));
    const bool none_had_finished = progress_.finished.empty();
    is_running_ = true;
    const Ticks next = sm.run(now + quantum);
    is_running_ = false;
    if (next != never) wake(next);
    if (none_had_finished && !progress_.finished.empty()) sc_core::sc_pause();
  }

  Progress& progress_;
  sc_core::sc_event due_;
  Transit transit_;
  tlm::tlm_generic_payload payload_;
  bool is_running_ = false;
};

// SystemC keeps its context in a global, which every call must set first.
class Context {
 public:
  Context() { enter(); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    context_.reset();
    enter();
  }

  void enter() const {
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context_.get();
  }
  [[nodiscard]] Ticks now() const { return static_cast<Ticks>(context_->time_stamp().value()); }

 private:
  // It would print a banner on standard output, which is the program's.
  static std::unique_ptr<sc_core::sc_simcontext> make_quietly() {
    constexpr const char* quiet = "SYSTEMC_DISABLE_COPYRIGHT_MESSAGE";
    // NOLINTBEGIN(concurrency-mt-unsafe): models are made before any thread starts.
    const bool was_quiet = std::getenv(quiet) != nullptr;
    setenv(quiet, "1", 0);
    auto context = std::make_unique<sc_core::sc_simcontext>();
    if (!was_quiet) unsetenv(quiet);
    // NOLINTEND(concurrency-mt-unsafe)
    return context;
  }

  std::unique_ptr<sc_core::sc_simcontext> context_ = make_quietly();
};

}  // namespace

struct Chip::Modules {
  Context context;
  Progress progress;
  Crossbar crossbar{"crossbar"};
  L2Slices l2{"l2"};
  DramChannels dram{"dram"};
  std::vector<std::unique_ptr<SmModule>> sms;
};

Chip::Chip(std::uint32_t sms) : modules_(std::make_unique<Modules>()) {
  for (std::uint32_t index = 0; index < sms; ++index) {
    const std::string name = "sm" + std::to_string(index);
    modules_->sms.push_back(std::make_unique<SmModule>(name.c_str(), index, modules_->progress));
    modules_->sms.back()->out.bind(modules_->crossbar.in);
  }
  modules_->progress.dram = &modules_->dram;
  modules_->crossbar.out.bind(modules_->l2.in);
  modules_->l2.out.bind(modules_->dram.in);
  // This ends the elaboration. SystemC would warn, on standard output, that nothing ran.
  sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_DO_NOTHING);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
}

Chip::~Chip() { modules_->context.enter(); }

Ticks Chip::now() const { return modules_->context.now(); }

Sm& Chip::sm(std::uint32_t index) { return modules_->sms[index]->sm; }

void Chip::begin_launch(Launch& launch, const devices::Profile& device) {
  modules_->context.enter();
  modules_->progress.launch = &launch;
  modules_->crossbar.begin_launch(device);
  modules_->l2.begin_launch(device);
  modules_->dram.begin_launch(device);
  for (const auto& module : modules_->sms) {
    module->sm.begin_launch(launch, device.timing, modules_->progress.finished);
  }
}

std::vector<Cluster*> Chip::run() {
  modules_->context.enter();
  while (modules_->progress.finished.empty() && sc_core::sc_pending_activity()) sc_core::sc_start();
  return std::exchange(modules_->progress.finished, {});
}

void Chip::count_work(Result& result) const {
  std::array<double, resource_count>& ticks = result.utilisation;
  const auto of = [&](Resource resource) -> double& {
    return ticks[static_cast<std::size_t>(resource)];
  };
  std::uint32_t used = 0;
  for (const auto& module : modules_->sms) {
    used += module->sm.was_used() ? 1 : 0;
    module->sm.add_busy_time(ticks);
  }
  of(Resource::sm_link) = modules_->crossbar.busy_ticks();
  for (double& sum : ticks) sum /= std::max(used, 1U);
  of(Resource::l2) = modules_->l2.busy_ticks();
  of(Resource::atomics) = modules_->l2.atomics_busy_ticks();
  of(Resource::fabric) = modules_->l2.fabric_busy_ticks();
  of(Resource::dram) = modules_->dram.busy_ticks();
  result.sms_used = used;
  result.dram_bytes = modules_->dram.bytes();
  result.l2_bytes = modules_->l2.bytes();
}

}  // namespace tilecheck::timing
