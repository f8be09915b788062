// Undefined values as the host meets them: in allocations, copies, fills and library calls, and in
// memory that it shares with the device. All of it does nothing unless they are tracked.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/check/reporter.h"
#include "sim/check/settings.h"
#include "sim/exec/executor.h"
#include "sim/exec/undefined/shadow.h"

namespace tilecheck::runtime {

namespace undefined = exec::undefined;

// Steps are in bytes, and one of them is the size of an element.
struct MatrixBytes {
  std::uint64_t address = 0;
  std::uint64_t element_bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t columns = 1;
  std::uint64_t row_step = 0;
  std::uint64_t column_step = 0;
};

// What each element of a library's result is computed from.
struct ResultBytes {
  MatrixBytes result;
  std::vector<MatrixBytes> same_row{};
  std::vector<MatrixBytes> same_column{};
  std::vector<MatrixBytes> same_element{};
  std::vector<MatrixBytes> whole{};
};

class Definedness {
 public:
  Definedness(const check::Settings& settings, exec::DeviceMemory& memory,
              check::Reporter& reporter);
  ~Definedness();

  // Starts or stops tracking. Whatever memory holds at that moment is defined.
  void reconfigure(const check::Settings& settings);

  // Decides how the launch is tracked.
  void prepare(const exec::Kernel& kernel, exec::LaunchConfig& config);
  // Whether the last launch left out any matrix products.
  [[nodiscard]] bool has_skipped() const;
  // If it needed the result of one, asks `tilecheck` to start again, and ends the process.
  void stop_if_a_product_is_missed(const std::string& kernel);

  // Managed and pinned memory start defined, since the host writes them unseen.
  void on_allocation(std::uint64_t address, std::uint64_t bytes);
  // One row of a copy. The copy as a whole ends with end_copy, which reports what the host got.
  void on_copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes);
  void end_copy();
  void on_result(const char* call, const ResultBytes& bytes);
  // For an operator that the host computes, once it has met an undefined value. The first makes it
  // the origin of the unwritten bytes that it reads, from `address` on.
  undefined::Tag note_first_read(const events::Site& reader, std::uint64_t address);
  void report_use(const events::Site& user, undefined::Tag tag, std::string_view what);
  // The host may now read managed and pinned memory.
  void on_host_wait();
  // Likewise memory that it lent to the device, and may now write unseen.
  void on_return(std::uint64_t address, std::uint64_t bytes);

 private:
  struct State;

  void report_taints(std::string_view what_happens);

  exec::DeviceMemory& memory_;
  check::Reporter& reporter_;
  std::unique_ptr<State> state_;  // null unless they are tracked
};

}  // namespace tilecheck::runtime
