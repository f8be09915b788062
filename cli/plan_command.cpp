#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "cli/atomic_file.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/options.h"
#include "cli/plan_case.h"
#include "cli/text.h"
#include "cli/trace_input.h"
#include "traces/compare/csv.h"
#include "traces/file/writer.h"
#include "traces/plan/schedule.h"

namespace tilecheck::cli {
namespace {

namespace json = boost::json;
namespace plan = traces::plan;

enum class Format : std::uint8_t { text, json, csv };

// The columns of the CSV, and all of the JSON but the working.
json::object fields_of(const PlanCase& asked, const plan::Plan& planned) {
  return {{"name", asked.name},
          {"batch", asked.matmul.batch},
          {"m", asked.matmul.m},
          {"n", asked.matmul.n},
          {"k", asked.matmul.k},
          {"dtype", asked.dtype},
          {"out_dtype", asked.out_dtype.empty() ? asked.dtype : asked.out_dtype},
          {"shared_b", asked.matmul.shares_b},
          {"strategy", std::string(plan::strategy_names[static_cast<int>(planned.strategy)])},
          {"scene", std::string(plan::scene_names[static_cast<int>(planned.scene)])},
          {"output_to_l2", planned.output_to_l2()},
          {"workspace_bytes", planned.workspace_bytes},
          {"dram_read_bytes", planned.dram_read_bytes},
          {"dram_write_bytes", planned.dram_write_bytes},
          {"l2_read_bytes", planned.l2_read_bytes},
          {"l2_write_bytes", planned.l2_write_bytes},
          {"bus_us", planned.bus_us},
          {"l2_read_us", planned.l2_read_us},
          {"l2_write_us", planned.l2_write_us},
          {"compute_us", planned.compute_us ? json::value(*planned.compute_us) : json::value()},
          {"time_us", planned.time_us()}};
}

std::string csv_of(const json::object& fields, bool with_header) {
  std::vector<std::string> names;
  std::vector<std::string> cells;
  for (const auto& [name, value] : fields) {
    names.emplace_back(name);
    cells.push_back(value.is_string()   ? std::string(value.get_string())
                    : value.is_double() ? fmt::format("{:.3f}", value.get_double())
                    : value.is_null()   ? ""
                                        : json::serialize(value));
  }
  return (with_header ? traces::csv_line(names) : "") + traces::csv_line(cells);
}

std::string text_of(const PlanCase& asked, const plan::Plan& planned) {
  const plan::Matmul& size = asked.matmul;
  return printable(fmt::format(
      "{}B={}, M={}, N={}, K={} in {}: {}, {}, {:.2f} us\n"
      "  Global memory: {} bytes read, {} written.\n  {}\n",
      asked.name.empty() ? "" : asked.name + ", ", size.batch, size.m, size.n, size.k, asked.dtype,
      plan::strategy_names[static_cast<int>(planned.strategy)],
      plan::scene_names[static_cast<int>(planned.scene)], planned.time_us(),
      planned.dram_read_bytes, planned.dram_write_bytes, fmt::join(planned.working, "\n  ")));
}

void add_case_options(Options& options, PlanCase& asked) {
  const auto add = [&](const char* option, const char* placeholder, const std::string& help) {
    std::string field = option;
    std::ranges::replace(field, '-', '_');
    options.add(option, placeholder, help,
                [&asked, field](const std::string& value) { asked.set(field, value); });
  };
  add("batch", "B", "(default: 1)");
  add("m", "M", "The rows of A and C");
  add("n", "N", "The columns of B and C");
  add("k", "K", "The length of each sum");
  add("dtype", "TYPE", "bf16 (default), f16, f32, fp8, i8, f64");
  add("out-dtype", "TYPE", "Of C (default: the same)");
  add("strategy", "NAME", fmt::format("auto (default), {}", fmt::join(plan::strategy_names, ", ")));
  options.add_flag("shared-b", "All batches have one B", asked.matmul.shares_b);
}

void save_schedule(const std::string& path, const std::string& device_name,
                   const devices::Profile& device, const plan::Plan& planned) {
  require_different(path, {device_name});
  AtomicFile file(path);
  traces::TraceWriter writer(describe_device(device_name, 0),
                             [&](std::span<const std::byte> bytes) { file.write(bytes); });
  plan::emit_schedule(device, planned, writer);
  writer.finish();
  file.commit();
}

}  // namespace

int plan_command(const Arguments& arguments) {
  Options options(
      "Usage: tilecheck plan [--batch B] --m M --n N --k K [OPTION...]\n"
      "       tilecheck plan --cases FILE [OPTION...]\n\n"
      "Works out by formula where a batched matmul's output lands, its traffic and its time.",
      "Example:\n  tilecheck plan --device npu --batch 4 --m 131072 --n 128 --k 128 --dtype bf16");
  PlanCase asked;
  std::string device_name = "h100";
  std::string cases_file;
  std::string trace_file;
  Format format = Format::text;
  options.add("device", "NAME|FILE",
              fmt::format("{}, or a profile in TOML (default: {})",
                          fmt::join(devices::built_in_profiles(), ", "), device_name),
              device_name);
  add_case_options(options, asked);
  options.add("cases", "FILE", "A CSV of cases, whose columns are named as the options above",
              cases_file);
  options.add_choice("format", "What to print",
                     {{"text", Format::text}, {"json", Format::json}, {"csv", Format::csv}},
                     format);
  options.add("trace", "FILE", "Also save one case's schedule, for 'tilecheck replay'", trace_file);
  if (!options.parse(arguments)) return 0;
  if (!cases_file.empty() && !trace_file.empty())
    throw UsageError("--trace takes one case, not --cases");

  const devices::Profile device = devices::load_profile(device_name);
  std::string text;
  json::array objects;
  for (const PlanCase& one :
       cases_file.empty() ? std::vector{asked} : read_plan_cases(cases_file, asked)) {
    const plan::Plan planned = one.plan(device);
    if (!trace_file.empty()) save_schedule(trace_file, device_name, device, planned);
    json::object fields = fields_of(one, planned);
    if (format == Format::text) text += (text.empty() ? "" : "\n") + text_of(one, planned);
    if (format == Format::csv) text += csv_of(fields, text.empty());
    fields["version"] = 1;
    fields["device"] = device.name;
    fields["working"] = json::array(planned.working.begin(), planned.working.end());
    objects.emplace_back(std::move(fields));
  }
  if (format == Format::json) {
    text = valid_utf8(cases_file.empty() ? json::serialize(objects[0]) : json::serialize(objects)) +
           '\n';
  }
  OutputFile("stdout").write(text);
  return 0;
}

}  // namespace tilecheck::cli
