// The links between the SMs and L2.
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
    links_.assign(device.sm_count(), {});
    request_cost_ = ticks_of(1 / memory.sm_request_rate);
    read_cost_ = ticks_of(memory::sector_bytes / memory.sm_read_rate);
    write_cost_ = ticks_of(memory::sector_bytes / memory.sm_write_rate);
  }

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    using events::AccessKind;
    Transit& transit = *payload.get_extension<Transit>();
    const Request& request = *transit.request;
    const Ticks sectors = request.outcome.to_l2;
    Link& link = links_[request.sm];
    transit.pass(link.out, std::max(request_cost_, payload.is_write() ? sectors * write_cost_ : 0));
    if (request.kind == AccessKind::load || request.kind == AccessKind::atomic) {
      transit.pass(link.back, sectors * read_cost_);
    }
    out->b_transport(payload, delay);
  }

  // Of each link's busier direction, added up.
  [[nodiscard]] double busy_ticks() const {
    Ticks sum = 0;
    for (const Link& link : links_) sum += std::max(link.out.busy, link.back.busy);
    return static_cast<double>(sum);
  }

 private:
  struct Link {
    Server out;
    Server back;
  };

  std::vector<Link> links_;  // by SM
  Ticks request_cost_ = 0;
  Ticks read_cost_ = 0;
  Ticks write_cost_ = 0;
};

}  // namespace tilecheck::timing
