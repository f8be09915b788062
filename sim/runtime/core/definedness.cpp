#include "sim/runtime/core/definedness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "sim/events/tensors.h"
#include "sim/exec/undefined/memory_states.h"
#include "sim/exec/undefined/tracker.h"
#include "sim/runtime/core/transfers.h"

namespace tilecheck::runtime {
namespace {

using undefined::Shadow;

bool has_matrix_products(const exec::Kernel& kernel) {
  return std::ranges::any_of(kernel.syntax().body, [](const ptx::Instruction& instruction) {
    return instruction.opcode.ends_with("mma");
  });
}

// Calls visit(address, bytes, place_of) for each contiguous line. place_of(index) gives the row and
// column of one of its elements.
template <class Visit>
void for_each_line(const MatrixBytes& matrix, Visit visit) {
  const bool by_columns =
      matrix.row_step == matrix.element_bytes || matrix.column_step != matrix.element_bytes;
  const std::uint64_t step = by_columns ? matrix.column_step : matrix.row_step;
  const std::uint64_t length = by_columns ? matrix.rows : matrix.columns;
  for (std::uint64_t line = 0; line < (by_columns ? matrix.columns : matrix.rows); ++line) {
    visit(matrix.address + line * step, length * matrix.element_bytes, [=](std::uint64_t index) {
      return by_columns ? std::pair(index, line) : std::pair(line, index);
    });
  }
}

// The undefined elements among what a library's call reads.
class CallReader {
 public:
  CallReader(const exec::DeviceMemory& memory, undefined::OriginTable& origins, const char* call)
      : memory_(memory), origins_(origins), site_{call, 0, {}} {}

  // Calls visit(row, column, shadow).
  template <class Visit>
  void for_each_undefined(const std::vector<MatrixBytes>& matrices, Visit visit) {
    for (const MatrixBytes& matrix : matrices) {
      for_each_line(matrix, [&](std::uint64_t address, std::uint64_t bytes, auto place_of) {
        for (const auto& run : undefined::save_states(memory_, address, bytes).undefined) {
          const Shadow shadow = Shadow{run.each.bits, tag_of(run)}.spread();
          const std::uint64_t first = run.offset - address;
          for (std::uint64_t index = first / matrix.element_bytes;
               index * matrix.element_bytes < first + run.bytes; ++index) {
            const auto [row, column] = place_of(index);
            visit(row, column, shadow);
          }
        }
      });
    }
  }

 private:
  undefined::Tag tag_of(const undefined::ShadowBytes::Run& run) {
    if (run.each.tag != undefined::Tag{}) return run.each.tag;
    undefined::ValueSource& origin = origins_.find_or_add(
        {0, {}, site_}, undefined::Source::global_memory, memory_.nearest(run.offset)->base);
    origin.note_read(run.offset);
    return origin.tag;
  }

  const exec::DeviceMemory& memory_;
  undefined::OriginTable& origins_;
  events::Site site_;
};

}  // namespace

struct Definedness::State {
  explicit State(const undefined::Tracker::Options& options) : tracker(options) {}

  undefined::Tracker tracker;
  std::vector<undefined::Taint> taints;
  bool has_ever_skipped = false;
  bool has_run_since_wait = false;
};

Definedness::Definedness(const check::Settings& settings, exec::DeviceMemory& memory,
                         check::Reporter& reporter)
    : memory_(memory), reporter_(reporter) {
  reconfigure(settings);
}

void Definedness::reconfigure(const check::Settings& settings) {
  const bool checks = settings.checks.contains(check::Kind::uninitialized);
  if (state_ && state_->tracker.follows_unwritten() == checks) return;
  for (const auto& [base, allocation] : memory_.tensors().allocations()) {
    undefined::mark_defined(memory_, base, allocation.bytes);
  }
  state_.reset();
  if (!checks && !settings.skips_products) return;
  state_ = std::make_unique<State>(undefined::Tracker::Options{checks, settings.skips_products});
  memory_.keep_shadows();
}

Definedness::~Definedness() = default;

void Definedness::prepare(const exec::Kernel& kernel, exec::LaunchConfig& config) {
  if (!state_) return;
  state_->has_ever_skipped |= state_->tracker.has_skipped();
  state_->has_run_since_wait = true;
  if (state_->tracker.follows_unwritten() || state_->has_ever_skipped ||
      has_matrix_products(kernel)) {
    config.undefined = &state_->tracker;
  }
}

bool Definedness::has_skipped() const { return state_ && state_->tracker.has_skipped(); }

void Definedness::stop_if_a_product_is_missed(const std::string& kernel) {
  if (!state_ || !state_->tracker.misses_a_product()) return;
  reporter_.add_obstacle({.cause = check::Obstacle::Cause::needs_arithmetic,
                          .message = "an address or a branch depends on a skipped matrix product",
                          .kernel = kernel});
  // What the program has not yet flushed would be printed twice.
  std::_Exit(EXIT_FAILURE);
}

void Definedness::on_allocation(std::uint64_t address, std::uint64_t bytes) {
  if (state_ && state_->tracker.follows_unwritten() && is_device_address(address)) {
    undefined::mark_unwritten(memory_, address, bytes);
  }
}

void Definedness::on_copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes) {
  if (!state_) return;
  if (is_device_address(to)) return undefined::copy_states(memory_, to, from, bytes);
  undefined::find_taints(memory_, from, bytes, state_->taints);
  undefined::mark_defined(memory_, to, bytes);
}

void Definedness::end_copy() { report_taints("the host is given"); }

undefined::Tag Definedness::note_first_read(const events::Site& reader, std::uint64_t address) {
  undefined::OriginTable& origins = state_->tracker.origins;
  undefined::ValueSource& origin = origins.find_or_add(
      {0, {}, reader}, undefined::Source::global_memory, memory_.nearest(address)->base);
  origin.note_read(address);
  origins.settle(memory_);
  return origin.tag;
}

void Definedness::report_use(const events::Site& user, undefined::Tag tag, std::string_view what) {
  if (tag.grade() == undefined::Grade::skipped) return;
  const undefined::ValueSource& writer = state_->tracker.origins.of(tag);
  const undefined::ValueSource& origin = writer.root();
  check::Finding finding{
      .kind = check::Kind::uninitialized,
      .message = fmt::format("{} of {} depends on an undefined value; it comes from {}", what,
                             user.instruction, origin.describe()),
      .kernel = writer.kernel,
      .site = writer.site.lines.empty() && writer.kernel.empty() ? user : writer.site,
      .place = origin.tensor};
  if (&origin != &writer && origin.source != undefined::Source::lost) {
    finding.other = {.kernel = origin.kernel, .site = origin.site};
  }
  reporter_.add_finding(std::move(finding));
}

void Definedness::on_host_wait() {
  if (!state_ || !std::exchange(state_->has_run_since_wait, false)) return;
  for (const auto& [base, region] : memory_.host_regions()) {
    if (region.shadow == nullptr) continue;
    undefined::find_taints(memory_, base, region.bytes, state_->taints);
    // The host may overwrite them unseen.
    undefined::forgive_stores(memory_, base, region.bytes);
  }
  report_taints("managed or pinned memory is left with");
}

void Definedness::on_return(std::uint64_t address, std::uint64_t bytes) {
  if (!state_) return;
  undefined::find_taints(memory_, address, bytes, state_->taints);
  report_taints("the host is given");
  if (!undefined::is_defined(memory_, address, bytes)) {
    undefined::mark_defined(memory_, address, bytes);
  }
}

void Definedness::report_taints(std::string_view what_happens) {
  if (!state_) return;
  std::ranges::stable_sort(state_->taints, {}, [&](const undefined::Taint& taint) {
    return memory_.nearest(taint.first_address)->number;
  });
  for (const undefined::Taint& taint : std::exchange(state_->taints, {})) {
    if (taint.tag.grade() == undefined::Grade::skipped) continue;
    const undefined::ValueSource& writer = state_->tracker.origins.of(taint.tag);
    const undefined::ValueSource& origin = writer.root();
    check::Finding finding{
        .kind = check::Kind::uninitialized,
        .message = fmt::format("{} {} byte{} computed from an undefined value, the first {}; it "
                               "comes from {}",
                               what_happens, taint.bytes, taint.bytes == 1 ? "" : "s",
                               memory_.describe(taint.first_address), origin.describe()),
        .kernel = writer.kernel,
        .site = writer.site,
        .place = memory_.place_of(taint.first_address)};
    if (&origin != &writer && origin.source != undefined::Source::lost) {
      finding.other = {.kernel = origin.kernel, .site = origin.site};
    }
    reporter_.add_finding(std::move(finding));
  }
}

void Definedness::on_result(const char* call, const ResultBytes& bytes) {
  if (!state_) return;
  const MatrixBytes& result = bytes.result;
  CallReader reader(memory_, state_->tracker.origins, call);
  Shadow whole;
  std::vector<Shadow> rows(result.rows);
  std::vector<Shadow> columns(result.columns);
  std::vector<Shadow> elements;
  bool any = false;
  const auto add = [&](Shadow& to, const Shadow& shadow) {
    to |= shadow;
    any = true;
  };
  reader.for_each_undefined(bytes.whole, [&](auto, auto, auto shadow) { add(whole, shadow); });
  reader.for_each_undefined(bytes.same_row,
                            [&](auto row, auto, auto shadow) { add(rows[row], shadow); });
  reader.for_each_undefined(bytes.same_column,
                            [&](auto, auto column, auto shadow) { add(columns[column], shadow); });
  reader.for_each_undefined(bytes.same_element, [&](auto row, auto column, auto shadow) {
    elements.resize(result.rows * result.columns);
    add(elements[column * result.rows + row], shadow);
  });
  state_->tracker.origins.settle(memory_);
  state_->has_run_since_wait = true;

  for_each_line(result, [&](std::uint64_t address, std::uint64_t length, auto place_of) {
    undefined::mark_defined(memory_, address, length);
    for (std::uint64_t at = 0; any && at < length; at += result.element_bytes) {
      const auto [row, column] = place_of(at / result.element_bytes);
      Shadow sum = whole;
      (sum |= rows[row]) |= columns[column];
      if (!elements.empty()) sum |= elements[column * result.rows + row];
      if (sum) undefined::mark_tainted(memory_, address + at, result.element_bytes, sum.tag);
    }
  });
}

}  // namespace tilecheck::runtime
