#include "properties/library/trial.h"

#include <cuda_runtime_api.h>
#include <tilecheck/control.h>
#include <tilecheck/nightly.h>

#include <algorithm>

#include "properties/library/findings.h"
#include "properties/library/sections.h"
#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

constexpr std::size_t most_elements_shown = 4;

// The failure is in the verdict already.
struct Ended {};

// The simulator's settings for one run.
class Settings {
 public:
  Settings(const Variation& variation, std::uint64_t schedule) : variation_(variation) {
    control::set_seed(schedule);
    if (variation.sm_count != 0) control::set_sm_count(variation.sm_count);
    if (variation.requires_determinism) control::require_determinism();
  }
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;
  ~Settings() {
    control::set_seed(seed_);
    if (variation_.sm_count != 0) control::set_sm_count(0);
    if (variation_.requires_determinism) control::require_determinism(false);
  }

 private:
  const Variation& variation_;
  std::uint64_t seed_ = control::seed();
};

void await_device() {
  const cudaError_t launch = cudaGetLastError();
  const cudaError_t status = launch != cudaSuccess ? launch : cudaDeviceSynchronize();
  if (status != cudaSuccess) throw std::runtime_error(text("CUDA: ", cudaGetErrorString(status)));
}

// A GPU does not count launches, so there it is all that tells of one.
bool has_changed(const Storage& tensor, std::byte fresh) {
  if (!tensor.is_output()) return false;
  const Bits untouched = repeated(fresh, tensor.element_bytes);
  bool changed = false;
  tensor.for_each_in_use([&](std::int64_t flat) {
    const Bits before = tensor.role == Role::in_out ? tensor.bits_in(tensor.host, flat) : untouched;
    changed = changed || tensor.bits_in(tensor.results, flat) != before;
  });
  return changed;
}

}  // namespace

Trial::Launched Trial::launch(const Variation& variation, const Precondition& precondition) {
  // Sparse tensors take gigabytes each, and earlier runs have been copied to the host.
  if (!scenes_.empty()) {
    for (const auto& tensor : scenes_.back()->tensors) tensor->release_device_copy();
  }
  Scene& scene =
      *scenes_.emplace_back(std::make_unique<Scene>(question_.choices, verdict.made, variation));
  const Settings settings(variation,
                          scene.choose_rarely("schedule.seed", 999, 90) + variation.other_schedule);
  describe_(scene.description);
  if (!scene.description.launch) throw Invalid("the description does not set `launch`");
  if (precondition) precondition(scene);
  for (const auto& tensor : scene.tensors) tensor->settle();
  if (question_.explain && verdict.input.empty()) verdict.input = scene.input_text();
  if (before_launch_) before_launch_(verdict);

  Launched launched{&scene, {}, false};
  const std::uint64_t launches = control::launch_count();
  try {
    for (const auto& tensor : scene.tensors) {
      tensor->upload(variation.poison,
                     tensor->role == Role::workspace ? variation.workspace : variation.output);
      mark_unordered_rows(*tensor);
    }
    if (variation.watch) variation.watch(scene);
    await_device();
    scene.description.launch();
    await_device();
    for (const auto& tensor : scene.tensors)
      launched.problems += tensor->download(variation.poison);
    launched.has_results = true;
  } catch (const Invalid&) {
    throw;
  } catch (const std::exception& error) {
    launched.problems += text("the launch failed: ", error.what(), '\n');
    cudaDeviceSynchronize();
    cudaGetLastError();
  }
  launched.problems = take_findings() + launched.problems;
  // A trap of a kind that is not checked, or is waived, must not outlast its case.
  if (!launched.has_results) control::clear_findings();
  const auto is_changed = [&](const auto& tensor) {
    return has_changed(*tensor, variation.output);
  };
  verdict.launched = verdict.launched ||
                     (control::is_simulated() ? control::launch_count() != launches
                                              : std::ranges::any_of(scene.tensors, is_changed));
  scene.show(View::host);
  return launched;
}

const Scene& Trial::run(const Variation& variation, const std::string& setting,
                        const Precondition& precondition) {
  if (verdict.status == Verdict::Status::failed) throw Ended{};
  setting_ = setting;
  const Launched launched = launch(variation, precondition);
  if (!launched.problems.empty()) fail(launched.problems);
  if (!launched.has_results) throw Ended{};
  return *launched.scene;
}

void Trial::fail(const std::string& reason) {
  if (!setting_.empty()) verdict.reason += text("When run ", setting_, ":\n");
  setting_.clear();
  verdict.status = Verdict::Status::failed;
  verdict.reason += reason;
}

std::string Trial::writer_of(const Scene& scene, const Storage& output, std::int64_t flat) {
  if (!question_.explain || !control::is_simulated()) return {};
  const std::byte* address = nullptr;
  Variation variation = scene.variation;
  variation.watch = [&](const Scene& again) {
    const Storage& twin = again.tensor(output.name);
    address = twin.device_data() + twin.offset_of(flat) * twin.element_bytes;
    control::watch(address, twin.element_bytes);
  };
  launch(variation, {});
  if (address == nullptr) return {};
  const std::optional<control::Access> writer =
      control::traffic(address, output.element_bytes).last_write;
  return writer ? text("    last written\n", access_text(*writer, "      "))
                : "    no kernel wrote it\n";
}

void Trial::compare(const Scene& scene, const Storage& output, const Elements& expected,
                    const Tolerance& tolerance, const std::string& source) {
  const Elements actual = elements_of(output, output.results);
  if (actual.size() != expected.size()) {
    throw Invalid(text(output.name, " has ", actual.size(), " elements in use, and ", source,
                       " has ", expected.size(), ", so they cannot be compared"));
  }
  const Mismatch mismatch = properties::compare(output.type, actual, expected, tolerance);
  if (mismatch.places.empty()) return;
  std::string reason = text(output.name, " differs from ", source, " in ", mismatch.places.size(),
                            " of ", actual.size(), " elements", mismatch.summary, ":\n");
  for (std::size_t i = 0; i < std::min(mismatch.places.size(), most_elements_shown); ++i) {
    const Element& element = actual[mismatch.places[i]];
    reason += text("  ", output.name, bracketed(output.index_of(element.flat)), " is ",
                   value_text(output.type, element.bits), ", and should be ",
                   value_text(output.type, expected[mismatch.places[i]].bits), '\n',
                   writer_of(scene, output, element.flat));
  }
  fail(reason);
}

Verdict judge(const Description& describe, const Property& property, const Options& options,
              const Question& question, const std::function<void(const Verdict&)>& before_launch) {
  nightly::begin_section(question.section);
  Trial trial(describe, options, question, before_launch);
  const auto end_as = [&](Verdict::Status status, const std::string& reason) {
    if (trial.verdict.status == Verdict::Status::failed) return;
    trial.verdict.status = status;
    trial.verdict.reason = reason;
  };
  try {
    property.test(trial);
  } catch (const Ended&) {
    return trial.verdict;
  } catch (const Discarded& rule) {
    end_as(Verdict::Status::discarded, rule.what());
  } catch (const Inapplicable& lack) {
    end_as(Verdict::Status::inapplicable, lack.what());
  } catch (const Invalid& error) {
    end_as(Verdict::Status::invalid, error.what());
  } catch (const std::exception& error) {
    trial.fail(text("the description or its reference threw: ", error.what(), '\n'));
  }
  return trial.verdict;
}

}  // namespace tilecheck::properties
