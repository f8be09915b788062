#include "sim/runtime/core/host_operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/exec/undefined/memory_states.h"
#include "sim/runtime/core/entry.h"
#include "sim/runtime/core/ordering.h"

using namespace tilecheck;
using namespace tilecheck::runtime;

namespace {

constexpr int grade_shift = 28;

std::int32_t state_of(undefined::Tag tag) {
  return static_cast<std::int32_t>((static_cast<unsigned>(tag.grade()) + 1) << grade_shift |
                                   tag.origin());
}

undefined::Tag tag_of(std::int32_t state) {
  return {static_cast<std::uint32_t>(state) % (1U << grade_shift),
          static_cast<undefined::Grade>((state >> grade_shift) - 1)};
}

events::Site site_of(const TilecheckCaller& caller) {
  events::Site site{caller.name, 0, {}};
  if (caller.file != nullptr) site.lines.push_back({caller.file, caller.line});
  return site;
}

// Calls visit(address) for each index of the first `rank` dimensions, in row-major order.
template <class Visit>
void for_each_start(const TilecheckOperand& operand, std::size_t rank, Visit visit) {
  std::uint64_t total = 1;
  for (std::size_t i = 0; i < rank; ++i) total *= operand.counts[i];
  for (std::uint64_t index = 0; index < total; ++index) {
    std::uint64_t address = operand.address;
    std::uint64_t rest = index;
    for (std::size_t i = rank; i-- > 0; rest /= operand.counts[i]) {
      address += rest % operand.counts[i] * operand.steps[i];
    }
    visit(address);
  }
}

template <class Visit>
void for_each_run(const TilecheckOperand& operand, Visit visit) {
  for_each_start(operand, operand.rank, visit);
}

// From the first byte to the last, gaps included.
std::uint64_t span_of(const TilecheckOperand& operand) {
  std::uint64_t span = operand.run_bytes;
  for (std::size_t i = 0; i < operand.rank; ++i) span += (operand.counts[i] - 1) * operand.steps[i];
  return span;
}

void add_transfers(std::vector<events::Transfer>& transfers, const TilecheckOperand& operand,
                   events::Transfer each) {
  std::size_t rank = operand.rank;
  each.row_bytes = operand.run_bytes;
  if (rank != 0) {
    each.rows = operand.counts[--rank];
    each.pitch = operand.steps[rank];
  }
  for_each_start(operand, rank, [&](std::uint64_t address) {
    each.address = address;
    transfers.push_back(each);
  });
}

// A transfer's name must last as long as the process.
std::string_view kept(const char* name) {
  static auto& names = *new std::set<std::string>;
  return *names.emplace(name).first;
}

CUresult with_device(CallBody body, const char* name = unnamed_call) {
  return enter(name, Needs::context, Setup::implicit, body);
}

}  // namespace

CUresult tilecheck_host_framework() {
  return enter(unnamed_call, Needs::nothing, Setup::by_program,
               [](Device& device) { device.machine.hosts_framework = true; });
}

CUresult tilecheck_operator_may_run() {
  return with_device([](Device& device) {
    if (device.machine.trap() != CUDA_SUCCESS) device.machine.synchronize();
  });
}

CUresult tilecheck_submit_operator(CUstream stream, const char* name,
                                   const TilecheckOperand* operands, std::size_t reads,
                                   std::size_t count, TilecheckReplay replay, std::uint64_t key) {
  return with_device([&](Device& device) {
    const std::string_view call = kept(name);
    std::vector<events::Transfer> transfers;
    for (std::size_t i = 0; i < count; ++i) {
      add_transfers(transfers, operands[i], {.call = call, .writes = i >= reads});
    }
    submit(device, stream, LibraryCall{[=](Machine& machine, const events::WorkOrder& order) {
             machine.reporter.add_not_simulated(std::string(call));
             for (const events::Transfer& transfer : transfers) {
               machine.note_transfer(order, transfer);
             }
             if (const char* why = replay != nullptr ? replay(key) : nullptr) {
               fail(CUDA_ERROR_ASSERT, check::Kind::assertion, fmt::format("{}: {}", call, why));
             }
           }});
  });
}

CUresult tilecheck_host_storage(const char* name, std::uint64_t address, std::uint64_t bytes,
                                void** storage) {
  const auto body = [&](Device& device) {
    *storage = storage_of(device.machine, {address, Side::device}, {bytes}, "a tensor");
  };
  return with_device(body, name);
}

CUresult tilecheck_is_defined(const TilecheckOperand* operand, bool* defined) {
  return with_device([&](Device& device) {
    const exec::DeviceMemory& memory = device.machine.memory;
    *defined = true;
    if (undefined::is_defined(memory, operand->address, span_of(*operand))) return;
    for_each_run(*operand, [&](std::uint64_t address) {
      *defined = *defined && undefined::is_defined(memory, address, operand->run_bytes);
    });
  });
}

CUresult tilecheck_read_states(const TilecheckCaller* caller, const TilecheckOperand* operand,
                               std::int32_t* states) {
  return with_device([&](Device& device) {
    const std::uint64_t size = operand->element_bytes;
    const events::Site site = site_of(*caller);
    undefined::Tag fresh;  // of what was never written, once the first of it has been read
    for_each_run(*operand, [&](std::uint64_t address) {
      const undefined::SavedStates saved =
          undefined::save_states(device.machine.memory, address, operand->run_bytes);
      for (const undefined::ShadowBytes::Run& run : saved.undefined) {
        const bool is_fresh = run.each.tag == undefined::Tag{};
        if (is_fresh && fresh == undefined::Tag{}) {
          fresh = device.machine.definedness.note_first_read(site, run.offset);
        }
        const std::int32_t state = state_of(is_fresh ? fresh : run.each.tag);
        const std::uint64_t first = run.offset - address;
        for (std::uint64_t i = first / size; i * size < first + run.bytes; ++i) {
          states[i] = std::max(states[i], state);
        }
      }
      states += operand->run_bytes / size;
    });
  });
}

CUresult tilecheck_write_states(const TilecheckOperand* operand, const std::int32_t* states) {
  return with_device([&](Device& device) {
    const exec::DeviceMemory& memory = device.machine.memory;
    const std::uint64_t size = operand->element_bytes;
    for_each_run(*operand, [&](std::uint64_t address) {
      undefined::mark_defined(memory, address, operand->run_bytes);
      if (states == nullptr) return;
      for (const std::int32_t* end = states + operand->run_bytes / size; states != end;) {
        const std::int32_t state = *states;
        const std::int32_t* next = std::find_if(states, end, [&](auto s) { return s != state; });
        const std::uint64_t bytes = (next - states) * size;
        if (state != 0) undefined::mark_tainted(memory, address, bytes, tag_of(state));
        address += bytes;
        states = next;
      }
    });
  });
}

CUresult tilecheck_report_state(const TilecheckCaller* caller, std::int32_t state,
                                const char* what) {
  return with_device([&](Device& device) {
    device.machine.definedness.report_use(site_of(*caller), tag_of(state), what);
  });
}

CUresult tilecheck_poison_undefined(const TilecheckOperand* operand, std::uint8_t bits,
                                    std::uint64_t* bytes) {
  return with_device([&](Device& device) {
    const exec::DeviceMemory& memory = device.machine.memory;
    *bytes = 0;
    for_each_run(*operand, [&](std::uint64_t address) {
      const undefined::SavedStates saved =
          undefined::save_states(memory, address, operand->run_bytes);
      for (const undefined::ShadowBytes::Run& run : saved.undefined) {
        for (std::byte& byte : std::span(memory.translate(run.offset, run.bytes), run.bytes)) {
          byte |= static_cast<std::byte>(run.each.bits & bits);
        }
        *bytes += run.bytes;
      }
    });
  });
}
