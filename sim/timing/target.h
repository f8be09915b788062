// What the TLM-2.0 modules beyond the SMs have in common.
#pragma once

#include <systemc>
#include <tlm>

#include "sim/timing/request.h"

namespace tilecheck::timing {

inline sc_core::sc_time time_of(Ticks ticks) { return sc_core::sc_time::from_value(ticks); }

// Modules add their latencies to the transaction's delay, and their queues to this. SMs run ahead
// of SystemC's time by up to a quantum, each in turn, so a queue serves from the quantum's start;
// and the queues on a request's way drain at the same time, so it waits only for the longest.
struct Transit final : tlm::tlm_extension<Transit> {
  [[nodiscard]] tlm_extension_base* clone() const override { return new Transit(*this); }
  void copy_from(const tlm_extension_base& other) override {
    *this = static_cast<const Transit&>(other);
  }

  void pass(Server& server, Ticks cost) {
    served = std::max(served, server.serve(quantum_start, cost));
  }

  const Request* request = nullptr;
  Ticks quantum_start = 0;
  Ticks served = 0;      // when it has left every queue so far
  Ticks not_before = 0;  // the reply cannot be back sooner, as it needs another request's data
};

// Transport is blocking, and never waits: there is nothing to call back.
class Initiator : public tlm::tlm_bw_transport_if<> {
 public:
  Initiator() { out.bind(*this); }

  tlm::tlm_initiator_socket<> out{"out"};

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}
};

class Target : public tlm::tlm_fw_transport_if<> {
 public:
  Target() { in.bind(*this); }

  tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 0> in{"in"};

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }
};

// Spreads runs and strides of numbers evenly over `count` places.
inline std::uint32_t spread(std::uint32_t number, std::size_t count) {
  return static_cast<std::uint32_t>(std::uint64_t{number * 0x9E3779B1U} * count >> 32);
}

}  // namespace tilecheck::timing
