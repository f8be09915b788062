#include "sim/runtime/core/footprint_abi.h"

#include <cstring>

#include "sim/exec/undefined/memory_states.h"
#include "sim/runtime/core/entry.h"
#include "sim/runtime/core/footprint.h"

using namespace tilecheck;
using namespace tilecheck::runtime;

void tilecheck_take_footprint(TilecheckMarkVisitor visitor, void* user_data) {
  enter("footprint", Needs::nothing, Setup::by_program, [&](Device&) {
    const auto marks = Footprint::instance().take();
    for (const std::string& kernel : marks.kernels) {
      visitor(TilecheckMark::kernel, kernel.c_str(), 0, 0, user_data);
    }
    for (const std::uint64_t base : marks.read) {
      visitor(TilecheckMark::read, "", base, 0, user_data);
    }
    for (const std::uint64_t base : marks.written) {
      visitor(TilecheckMark::written, "", base, 0, user_data);
    }
    visitor(marks.has_finding ? TilecheckMark::finding : TilecheckMark::excuse,
            marks.excuse.c_str(), 0, 0, user_data);
  });
}

void tilecheck_visit_undefined(std::uint64_t address, std::uint64_t bytes,
                               TilecheckMarkVisitor visitor, void* user_data) {
  enter("footprint", Needs::nothing, Setup::by_program, [&](Device& device) {
    const auto states = exec::undefined::save_states(device.machine.memory, address, bytes);
    for (const auto& run : states.undefined) {
      visitor(TilecheckMark::undefined, "", run.offset, run.bytes, user_data);
    }
  });
}

bool tilecheck_peek(void* to, std::uint64_t address, std::uint64_t bytes) {
  const std::byte* from = nullptr;
  enter("footprint", Needs::nothing, Setup::by_program, [&](Device& device) {
    from = device.machine.memory.translate(address, bytes);
    if (from != nullptr) std::memcpy(to, from, bytes);
  });
  return from != nullptr;
}
