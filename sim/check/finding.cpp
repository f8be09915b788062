#include "sim/check/finding.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tilecheck::check {
namespace {

using events::FaultKind;

struct KindRow {
  Kind kind;
  std::string_view name;
  std::string_view summary;
  std::optional<FaultKind> fault{};  // if the executor finds some by itself
};

constexpr std::array<KindRow, 12> kind_rows{{
    {Kind::race, "race", "Two accesses, one of them a write, with nothing to order them."},
    {Kind::async_hazard, "async-hazard",
     "Data is used or overwritten while an asynchronous operation may still own it.",
     FaultKind::async_hazard},
    {Kind::uninitialized, "uninitialized",
     "An undefined value reaches an address, a branch or a result.", FaultKind::uninitialized},
    {Kind::order_dependent, "order-dependent",
     "A floating-point sum depends on the order of atomics."},
    {Kind::out_of_bounds, "out-of-bounds", "An access leaves its allocation or tensor.",
     FaultKind::out_of_bounds},
    {Kind::misaligned, "misaligned", "An access is off its alignment.", FaultKind::misaligned},
    {Kind::use_after_free, "use-after-free",
     "Memory is used or freed after it was freed, or freed while in use.",
     FaultKind::use_after_free},
    {Kind::invalid_launch, "invalid-launch",
     "A launch or a library call that the device would refuse.", FaultKind::invalid_launch},
    {Kind::invalid_instruction, "invalid-instruction",
     "Operands break a rule of their instruction.", FaultKind::invalid_instruction},
    {Kind::deadlock, "deadlock", "No warp can make progress.", FaultKind::deadlock},
    {Kind::divergence, "divergence",
     "Not all the threads that a barrier or collective names reach it.", FaultKind::divergence},
    {Kind::assertion, "assertion", "A kernel failed an assertion, or trapped.",
     FaultKind::assertion},
}};

template <typename Key>
std::optional<Kind> find_kind(Key key, Key KindRow::* column) {
  const auto* const row = std::ranges::find(kind_rows, key, column);
  return row != kind_rows.end() ? std::optional(row->kind) : std::nullopt;
}

bool same_lines(const events::Site& a, const events::Site& b) {
  if (a.lines.empty() && b.lines.empty()) return a.ptx_line == b.ptx_line;
  return std::ranges::equal(a.lines, b.lines, [](const auto& x, const auto& y) {
    return x.line == y.line && x.file == y.file;
  });
}

bool same_place(const Finding& a, const Finding& b) {
  if (a.other.has_value() != b.other.has_value()) return false;
  if (a.other) {
    return (same_lines(a.site, b.site) && same_lines(a.other->site, b.other->site)) ||
           (same_lines(a.site, b.other->site) && same_lines(a.other->site, b.site));
  }
  const bool is_host_call = a.site.lines.empty() && a.site.ptx_line == 0;
  return same_lines(a.site, b.site) && (!is_host_call || a.message == b.message);
}

}  // namespace

std::span<const Kind> all_kinds() {
  static constexpr auto kinds = [] {
    std::array<Kind, kind_rows.size()> column{};
    std::ranges::transform(kind_rows, column.begin(), &KindRow::kind);
    return column;
  }();
  return kinds;
}

std::string_view name_of(Kind kind) {
  return std::ranges::find(kind_rows, kind, &KindRow::kind)->name;
}

std::string_view summary_of(Kind kind) {
  return std::ranges::find(kind_rows, kind, &KindRow::kind)->summary;
}

std::optional<Kind> kind_named(std::string_view name) { return find_kind(name, &KindRow::name); }

std::string_view name_of(Severity severity) {
  return severity == Severity::error ? "error" : "warning";
}

std::optional<Finding> finding_of(const events::Fault& fault, std::string_view kernel) {
  const std::optional<Kind> kind = find_kind(std::optional(fault.kind), &KindRow::fault);
  if (!kind) return std::nullopt;
  Finding finding{.kind = *kind,
                  .message = fault.message,
                  .kernel = std::string(kernel),
                  .site = fault.site,
                  .count = fault.count,
                  .place = fault.place};
  if (fault.lanes != 0) {
    finding.threads = Threads{.block = fault.block.index, .warp = fault.warp, .lanes = fault.lanes};
  }
  if (fault.other_site) {
    finding.other = Counterpart{.kernel = fault.other_kernel.value_or(finding.kernel),
                                .site = *fault.other_site};
  }
  return finding;
}

void merge(std::vector<Finding>& findings, Finding finding) {
  const auto earlier = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.kind == finding.kind && other.kernel == finding.kernel &&
           same_place(other, finding);
  });
  if (earlier == findings.end()) {
    findings.push_back(std::move(finding));
  } else {
    earlier->count += finding.count;
    earlier->severity = std::max(earlier->severity, finding.severity);
  }
}

}  // namespace tilecheck::check
