// The properties that <tilecheck/properties.h> offers.
#include <tilecheck/control.h>

#include <algorithm>
#include <utility>

#include "properties/library/findings.h"
#include "properties/library/text.h"
#include "properties/library/trial.h"

namespace tilecheck::properties {
namespace {

constexpr std::byte zeros{0x00};
// A large finite number in every floating-point type, and a large positive integer.
constexpr std::byte junk{0x5A};

void require(bool holds, const char* lack) {
  if (!holds) throw Inapplicable(lack);
}

template <class Predicate>
std::vector<const Storage*> tensors_where(const Scene& scene, Predicate predicate) {
  std::vector<const Storage*> found;
  for (const auto& tensor : scene.tensors) {
    if (predicate(*tensor)) found.push_back(tensor.get());
  }
  return found;
}

std::vector<const Storage*> outputs_of(const Scene& scene) {
  return tensors_where(scene, [](const Storage& tensor) { return tensor.is_output(); });
}

void require_outputs(const Scene& scene) {
  require(!outputs_of(scene).empty(), "it has no output");
}

enum class Likeness : std::uint8_t { same_bits, close };

void compare_runs(Trial& trial, const Scene& varied, const Scene& first, Likeness likeness) {
  const bool is_exact = likeness == Likeness::same_bits && trial.options.same_bits;
  for (const Storage* output : outputs_of(varied)) {
    const Storage& twin = first.tensor(output->name);
    trial.compare(varied, *output, elements_of(twin, twin.results),
                  is_exact ? Tolerance{} : output->options.tolerance, "the first run");
  }
}

void compare_with_reference(Trial& trial, const Scene& scene) {
  scene.description.reference();
  for (const Storage* output : outputs_of(scene)) {
    trial.compare(scene, *output, elements_of(*output, output->host), output->options.tolerance,
                  "the reference");
  }
}

struct RowRange {
  const Storage* tensor;
  std::int64_t first;
  std::int64_t end;

  [[nodiscard]] const std::byte* data() const {
    return tensor->device_data() + first * tensor->placement.strides[0] * tensor->element_bytes;
  }
  [[nodiscard]] std::size_t bytes() const {
    const std::int64_t stride = tensor->placement.strides[0];
    return (std::min(end * stride, tensor->placement.span) - first * stride) *
           tensor->element_bytes;
  }
};

std::vector<RowRange> skipped_rows(const Scene& scene) {
  std::vector<RowRange> ranges;
  for (const auto& tensor : scene.tensors) {
    const Index& strides = tensor->placement.strides;
    // Rows that interleave in memory cannot be watched apart.
    if (!tensor->options.gathered_by || tensor->elements == 0 || strides[0] < strides.back())
      continue;
    Index named = rows_named_by(tensor->options.gathered_by.storage());
    named.push_back(tensor->shape[0]);
    for (std::int64_t first = 0; const std::int64_t row : named) {
      if (first < row) ranges.push_back({tensor.get(), first, row});
      first = row + 1;
    }
  }
  return ranges;
}

std::optional<std::size_t> batch_axis(const Storage& tensor) {
  const auto axis = std::ranges::find_if(tensor.sizes, &Size::is_batch);
  if (axis == tensor.sizes.end()) return std::nullopt;
  return axis - tensor.sizes.begin();
}

void check_budget(Trial& trial, const Storage& tensor, const char* verb,
                  std::optional<std::int64_t> budget, std::uint64_t bytes) {
  if (!budget || std::cmp_less_equal(bytes, *budget)) return;
  trial.fail(text("kernels ", verb, ' ', bytes, " bytes of ", tensor.name, ", and its budget is ",
                  *budget, '\n'));
}

}  // namespace

Property matches_reference() {
  const auto test = [](Trial& trial) {
    compare_with_reference(trial, trial.run({}, {}, [](const Scene& scene) {
      require(scene.description.reference != nullptr, "it sets no `reference`");
      require_outputs(scene);
    }));
  };
  return {"MatchesReference", false, test};
}

// An element that a kernel writes cannot keep two different starting values.
Property writes_every_output_and_nothing_else() {
  const auto test = [](Trial& trial) {
    const Scene& first = trial.run({}, {}, require_outputs);
    const Scene& second = trial.run({.poison = junk, .output = junk});
    for (const Storage* output : outputs_of(first)) {
      if (output->role != Role::output) continue;
      const Storage& twin = second.tensor(output->name);
      Index unwritten;
      output->for_each_in_use([&](std::int64_t flat) {
        if (output->bits_in(output->results, flat) ==
                repeated(first.variation.output, twin.element_bytes) &&
            twin.bits_in(twin.results, flat) == repeated(junk, twin.element_bytes)) {
          unwritten.push_back(flat);
        }
      });
      if (unwritten.empty()) continue;
      trial.fail(text(output->name, bracketed(output->index_of(unwritten.front())),
                      " was never written; it is the first of ", unwritten.size(), '\n'));
    }
  };
  return {"WritesEveryOutputAndNothingElse", false, test};
}

Property ignores_padding() {
  const auto test = [](Trial& trial) {
    const Scene& first = trial.run({}, {}, require_outputs);
    const Scene& second =
        trial.run({.poison = junk, .other_sentinel = true},
                  "with other values in padding, in unused elements and as the sentinel");
    compare_runs(trial, second, first, Likeness::same_bits);
  };
  return {"IgnoresPadding", false, test};
}

Property never_reads_skipped_rows() {
  const auto test = [](Trial& trial) {
    const auto watch = [](const Scene& scene) {
      for (const RowRange& rows : skipped_rows(scene)) control::watch(rows.data(), rows.bytes());
    };
    const Scene& scene = trial.run({.watch = watch}, {}, [](const Scene& drawn) {
      const auto is_gathered = [](const Storage& own) { return bool(own.options.gathered_by); };
      require(!tensors_where(drawn, is_gathered).empty(),
              "no tensor is `gathered_by` a routing table");
    });
    for (const RowRange& rows : skipped_rows(scene)) {
      const control::Traffic traffic = control::traffic(rows.data(), rows.bytes());
      if (!traffic.last_read) continue;
      return trial.fail(text("no slot names rows ", rows.first, " to ", rows.end - 1, " of ",
                             rows.tensor->name, ", but ", traffic.bytes_read,
                             " bytes of them were read\n", access_text(*traffic.last_read, "  ")));
    }
  };
  return {"NeverReadsSkippedRows", true, test};
}

Property takes_an_empty_batch() {
  const auto test = [](Trial& trial) {
    const Scene& scene = trial.run({.empty_batch = true}, {}, [](const Scene& drawn) {
      require(drawn.batch.has_value(), "it draws no batch");
    });
    if (scene.description.reference) compare_with_reference(trial, scene);
    trial.verdict.launched = true;  // none is expected
  };
  return {"TakesAnEmptyBatch", false, test};
}

Property repeats_exactly() {
  const auto test = [](Trial& trial) {
    require(trial.options.same_bits, "its options do not promise `same_bits`");
    const Scene& first = trial.run({}, {}, require_outputs);
    compare_runs(trial, trial.run({}, "again"), first, Likeness::same_bits);
  };
  return {"RepeatsExactly", false, test};
}

Property is_deterministic() {
  const auto test = [](Trial& trial) {
    require(trial.options.same_bits, "its options do not promise `same_bits`");
    Variation variation{.requires_determinism = true};
    const Scene& first = trial.run(variation, {}, require_outputs);
    ++variation.other_schedule;
    compare_runs(trial, trial.run(variation, "under another schedule"), first, Likeness::same_bits);
    for (const std::uint32_t count : trial.options.sm_counts) {
      ++variation.other_schedule;
      variation.sm_count = count;
      compare_runs(trial, trial.run(variation, text("on ", count, " SMs, under another schedule")),
                   first, Likeness::same_bits);
    }
  };
  return {"IsDeterministic", true, test};
}

Property agrees_across(const std::string& name) {
  const auto test = [name](Trial& trial) {
    const Scene& first = trial.run({}, {}, [&](const Scene& scene) {
      require_outputs(scene);
      const Choice* choice = scene.made.find(name);
      if (choice == nullptr || choice->range.min == choice->range.max) {
        throw Inapplicable(text("it draws nothing named ", name, " that can have two values"));
      }
    });
    const Choice drawn = *first.made.find(name);
    const std::int64_t other = drawn.value != drawn.range.min ? drawn.range.min : drawn.range.max;
    const Scene& second =
        trial.run({.forced = Choice{name, other}},
                  text("with the ", other < drawn.value ? "first " : "last ", name));
    compare_runs(trial, second, first, Likeness::close);
  };
  return {"AgreesAcross_" + name, false, test};
}

Property rows_ignore_their_batch() {
  const auto test = [](Trial& trial) {
    const auto has_rows = [](const Storage& own) {
      return own.is_output() && batch_axis(own) && !own.options.unordered_within;
    };
    std::int64_t row = 0;
    const Scene& whole = trial.run({}, {}, [&](Scene& scene) {
      require(!tensors_where(scene, has_rows).empty(),
              "no ordered output has the batch as an axis");
      require(scene.batch->value > scene.batch_step, "its batch is never larger than its smallest");
      row = scene.choose_rarely("batch.row", scene.batch->value - scene.batch_step, 90);
    });
    const Scene& alone =
        trial.run({.only_row = row}, text("with row ", row, " of the batch alone"));
    for (const Storage* output : tensors_where(alone, has_rows)) {
      const Storage& twin = whole.tensor(output->name);
      const std::size_t axis = batch_axis(twin).value_or(0);
      Elements expected = elements_of(twin, twin.results);
      std::erase_if(expected, [&](const Element& element) {
        const std::int64_t place = element.flat / twin.host_strides[axis] % twin.shape[axis];
        return place < row || place >= row + whole.batch_step;
      });
      trial.compare(alone, *output, expected,
                    trial.options.same_bits ? Tolerance{} : output->options.tolerance,
                    "the whole batch");
    }
  };
  return {"RowsIgnoreTheirBatch", false, test};
}

Property ignores_layout() {
  const auto test = [](Trial& trial) {
    const Scene& drawn = trial.run({}, {}, [](const Scene& scene) {
      require_outputs(scene);
      require(scene.has_layout_to_vary, "no tensor has `strides` or an `alignment` to vary");
    });
    compare_runs(trial, trial.run({.plain_layout = true}, "with contiguous, aligned tensors"),
                 drawn, Likeness::close);
  };
  return {"IgnoresLayout", false, test};
}

Property ignores_workspace() {
  const auto test = [](Trial& trial) {
    const Scene& first = trial.run({.workspace = zeros}, {}, [](const Scene& scene) {
      const auto is_scratch = [](const Storage& own) {
        return own.role == Role::workspace && own.elements != 0;
      };
      require_outputs(scene);
      require(!tensors_where(scene, is_scratch).empty(), "it has no workspace");
    });
    compare_runs(trial, trial.run({}, "with a workspace of NaNs"), first, Likeness::same_bits);
    compare_runs(trial, trial.run({.workspace = junk}, "with a workspace of large numbers"), first,
                 Likeness::same_bits);
  };
  return {"IgnoresWorkspace", false, test};
}

Property stays_within_traffic_budget() {
  const auto test = [](Trial& trial) {
    const auto has_budget = [](const Storage& own) {
      return own.options.read_budget || own.options.write_budget;
    };
    const Scene& scene = trial.run({}, {}, [&](const Scene& drawn) {
      require(!tensors_where(drawn, has_budget).empty(), "no tensor has a budget");
    });
    for (const Storage* tensor : tensors_where(scene, has_budget)) {
      const control::Traffic traffic = control::traffic(tensor->name);
      check_budget(trial, *tensor, "read", tensor->options.read_budget, traffic.bytes_read);
      check_budget(trial, *tensor, "wrote", tensor->options.write_budget, traffic.bytes_written);
    }
  };
  return {"StaysWithinTrafficBudget", true, test};
}

Property verifies() {
  const auto test = [](Trial& trial) {
    const Scene& scene = trial.run({}, {}, [](const Scene& drawn) {
      require(drawn.description.verify != nullptr, "it sets no `verify`");
    });
    scene.show(View::results);
    if (!scene.description.verify()) trial.fail("`verify` returned false\n");
  };
  return {"Verifies", false, test};
}

}  // namespace tilecheck::properties
