// The links between the SMs and L2. The two SMs of a pair share one for their replies.
#pragma once

#include <vector>

#include "sim/devices/profile.h"
#include "sim/timing/target.h"

namespace tilecheck::timing {

class Crossbar final : public sc_core::sc_module, public Target, public Initiator {
 public:
  explicit Crossbar(const sc_core::sc_module_name& name) : sc_module(name) {}

  void begin_launch(const devices::Profile& device) {
    const auto& memory = device.timing.memory;
    outward_.assign(device.sm_count(), {});
    inward_.assign((device.sm_count() + 1) / 2, {});
    request_cost_ = ticks_of(1 / memory.sm_request_rate);
    read_cost_ = ticks_of(memory::sector_bytes / memory.pair_read_rate);
    write_cost_ = ticks_of(memory::sector_bytes / memory.sm_write_rate);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    using events::AccessKind;
    Transit& transit = *payload.get_extension<Transit>();
    const Request& request = *transit.request;
    const Ticks sectors = request.outcome.to_l2;
    transit.pass(outward_[request.sm],
                 std::max(request_cost_, payload.is_write() ? sectors * write_cost_ : 0));
    if (request.kind == AccessKind::load || request.kind == AccessKind::atomic) {
      transit.pass(inward_[request.sm / 2], sectors * read_cost_);
    }
    out->b_transport(payload, delay);
  }

  // Of the busier direction of each SM that sent anything, added up.
  [[nodiscard]] double busy_ticks() const {
    Ticks sum = 0;
    for (std::size_t sm = 0; sm < outward_.size(); ++sm) {
      if (outward_[sm].busy != 0) sum += std::max(outward_[sm].busy, inward_[sm / 2].busy);
    }
    return static_cast<double>(sum);
  }

 private:
  std::vector<Server> outward_;  // by SM
  std::vector<Server> inward_;   // by pair
  Ticks request_cost_ = 0;
  Ticks read_cost_ = 0;
  Ticks write_cost_ = 0;
};

}  // namespace tilecheck::timing
