#include "properties/library/sections.h"

#include <gtest/gtest.h>
#include <tilecheck/nightly.h>

#include <algorithm>
#include <cstdlib>

#include "properties/library/text.h"
#include "properties/library/worker.h"

namespace tilecheck::properties {
namespace {

// A worker repeats what its test did before the search, which is then left out.
class TestSections final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& test) override {
    if (!is_worker()) nightly::begin_section(text(test.test_suite_name(), '.', test.name()));
  }
};

[[maybe_unused]] const bool is_listening = [] {
  if (is_worker()) nightly::begin_section({});
  testing::UnitTest::GetInstance()->listeners().Append(new TestSections);
  return true;
}();

}  // namespace

SearchSections::SearchSections(const std::string& test, int search)
    : title_(search == 0 ? test : text(test, ", search ", search + 1)) {}

SearchSections::~SearchSections() { nightly::begin_section(title_ + ", after its cases"); }

std::string SearchSections::name_for(const Choices& choices) const {
  std::uint64_t digest = choices.seed.value_or(0);
  for (const Choice& choice : choices.list) {
    digest = mix(mix(digest ^ hash_of(choice.name)) + choice.value) + choice.dropped;
  }
  return text(title_, ", case ", std::hex, static_cast<std::uint32_t>(digest));
}

// Where rows interleave in memory, only their elements can be told apart.
void mark_unordered_rows(const Storage& tensor) {
  if (!tensor.options.unordered_within || tensor.elements == 0) return;
  const Index& strides = tensor.placement.strides;
  const std::size_t bytes = tensor.element_bytes;
  if (strides.front() < std::ranges::max(strides)) {
    return nightly::mark_unordered(tensor.device_data(), tensor.placement.span, bytes);
  }
  const Index bounds = tensor.options.unordered_within();
  const std::size_t row_bytes = strides.front() * bytes;
  for (std::size_t i = 1; i < bounds.size(); ++i) {
    if (bounds[i - 1] < 0 || bounds[i] <= bounds[i - 1] || bounds[i] > tensor.shape[0]) continue;
    nightly::mark_unordered(tensor.device_data() + bounds[i - 1] * row_bytes,
                            bounds[i] - bounds[i - 1], row_bytes);
  }
}

bool follows_a_gpu() { return std::getenv("TILECHECK_FOLLOW_GPU") != nullptr; }

}  // namespace tilecheck::properties
