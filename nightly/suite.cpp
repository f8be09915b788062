#include "nightly/suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <functional>
#include <limits>
#include <ranges>

#include "sim/check/toml_file.h"
#include "traces/prediction.h"

namespace tilecheck::nightly {
namespace {

constexpr std::int64_t format_version = 1;

class Parser : check::TomlFile {
 public:
  Parser(std::string_view text, const std::string& file) : TomlFile(text, file, format_version) {}

  [[nodiscard]] Suite parse() const {
    Suite suite;
    Program defaults;
    read(root(), {{"version", [](const Entry&) {}},
                  {"seed", [&](const Entry& e) { suite.seed = whole_number(e, 0); }},
                  {"devices", [&](const Entry& e) { suite.devices = texts(e); }},
                  {"time_limit", [&](const Entry& e) { defaults.time_limit = seconds(e); }},
                  {"tolerances", [&](const Entry& e) { read_tolerances(e, defaults.tolerances); }},
                  {"program", [](const Entry&) {}}});
    const toml::array* programs = root()["program"].as_array();
    if (programs == nullptr || programs->empty()) {
      refuse(root().contains("program") ? *root().get("program") : root(),
             "there is no program; each starts with [[program]]");
    }
    for (const toml::node& node : *programs) {
      const Program program = program_of(node, defaults);
      if (std::ranges::count(suite.programs, program.folder_name(), &Program::folder_name) != 0) {
        refuse(node, fmt::format("an earlier program has a name like '{}'; give each its own name",
                                 program.name));
      }
      suite.programs.push_back(program);
    }
    return suite;
  }

 private:
  struct Entry {
    const toml::node& node;
    std::string key;
  };
  using Readers = std::map<std::string_view, std::function<void(const Entry&)>>;

  void read(const toml::table& table, const Readers& readers) const {
    for (const auto& [key, node] : table) {
      const auto reader = readers.find(key.str());
      if (reader == readers.end()) {
        refuse(node, fmt::format("unknown key '{}'; here there are {}", key.str(),
                                 fmt::join(std::views::keys(readers), ", ")));
      }
      reader->second({node, std::string(key.str())});
    }
  }

  [[nodiscard]] Program program_of(const toml::node& node, Program p) const {
    if (!node.is_table()) refuse(node, "each program starts with [[program]]");
    read(*node.as_table(),
         {{"name", [&](const Entry& e) { p.name = text(e); }},
          {"command", [&](const Entry& e) { p.command = texts(e); }},
          {"environment", [&](const Entry& e) { p.environment = variables(e); }},
          {"files", [&](const Entry& e) { p.files = texts(e); }},
          {"waivers", [&](const Entry& e) { p.waivers = text(e); }},
          {"time_limit", [&](const Entry& e) { p.time_limit = seconds(e); }},
          {"cases", [&](const Entry& e) { p.cases = whole_number(e, 1, 1'000'000'000); }},
          {"compare", [&](const Entry& e) { p.compare = flag(e); }},
          {"largest_allocation_mib",
           [&](const Entry& e) { p.largest_allocation_mib = whole_number(e, 1, 1 << 20); }},
          {"measure", [&](const Entry& e) { p.measure = flag(e); }},
          {"measured_launches", [&](const Entry& e) { p.measured_launches = whole_number(e, 1); }},
          {"measured_kernels", [&](const Entry& e) { p.measured_kernels = text(e); }},
          {"tolerances", [&](const Entry& e) { read_tolerances(e, p.tolerances); }}});
    if (p.command.empty() || p.command.front().empty()) refuse(node, "the program has no command");
    if (p.name.empty()) p.name = p.command.front().substr(p.command.front().rfind('/') + 1);
    if (!p.compare && !p.measure) refuse(node, "the program is neither compared nor measured");
    return p;
  }

  // TOML takes a metric's name without quotes for a table, up to its dot.
  void read_tolerances(const Entry& entry, Tolerances& tolerances,
                       const std::string& prefix = {}) const {
    for (const auto& [name, node] : table(entry)) {
      const Entry own{node, prefix + std::string(name.str())};
      if (node.is_table()) {
        read_tolerances(own, tolerances, own.key + '.');
      } else if (own.key == "traffic") {
        tolerances.traffic = percent(own);
      } else if (own.key == "time") {
        tolerances.time = percent(own);
      } else if (own.key == "slower") {
        tolerances.slower = percent(own);
      } else if (std::ranges::count(traces::all_metrics(), own.key, &memory::Metric::name) != 0) {
        tolerances.by_metric[own.key] = percent(own);
      } else {
        refuse(node, fmt::format("unknown tolerance '{}'; there are traffic, time, slower, and the "
                                 "metrics of 'tilecheck profile --query-metrics'",
                                 own.key));
      }
    }
  }

  [[nodiscard]] const toml::table& table(const Entry& entry) const {
    if (!entry.node.is_table()) refuse(entry.node, entry.key + " must be a table");
    return *entry.node.as_table();
  }

  [[nodiscard]] std::map<std::string, std::string> variables(const Entry& entry) const {
    std::map<std::string, std::string> values;
    for (const auto& [key, node] : table(entry)) {
      const std::string name(key.str());
      if (name.empty() || name.find('=') != std::string::npos) {
        refuse(node, fmt::format("'{}' cannot name a variable", name));
      }
      values[name] = text({node, name});
    }
    return values;
  }

  [[nodiscard]] std::string text(const Entry& entry) const {
    return text_of(entry.node, entry.key);
  }

  [[nodiscard]] std::vector<std::string> texts(const Entry& entry) const {
    if (!entry.node.is_array()) return {text(entry)};
    std::vector<std::string> list;
    for (const toml::node& node : *entry.node.as_array()) {
      list.push_back(text({node, "each of " + entry.key}));
    }
    return list;
  }

  [[nodiscard]] bool flag(const Entry& entry) const {
    if (!entry.node.is_boolean()) refuse(entry.node, entry.key + " must be true or false");
    return entry.node.as_boolean()->get();
  }

  [[nodiscard]] std::int64_t whole_number(
      const Entry& entry, std::int64_t least,
      std::int64_t most = std::numeric_limits<std::int64_t>::max()) const {
    const std::int64_t value = entry.node.value_exact<std::int64_t>().value_or(least - 1);
    if (value > most) refuse(entry.node, fmt::format("{} must be at most {}", entry.key, most));
    if (value >= least) return value;
    refuse(entry.node,
           fmt::format("{} must be a whole number from {}, with no quotes", entry.key, least));
  }

  [[nodiscard]] double seconds(const Entry& entry) const {
    const double value = entry.node.is_number() ? entry.node.value_or(0.0) : 0;
    if (value > 0 && value <= 1e9) return value;
    refuse(entry.node, entry.key + " must be a number of seconds above 0, with no quotes");
  }

  [[nodiscard]] double percent(const Entry& entry) const {
    double value = entry.node.is_number() ? entry.node.value_or(-1.0) : -1;
    if (const std::string written = entry.node.value_or(std::string()); !written.empty()) {
      const char* const stop =
          std::from_chars(written.data(), written.data() + written.size(), value).ptr;
      if (std::string_view(stop) != "%" && std::string_view(stop) != " %") value = -1;
    }
    if (value >= 0 && value <= 1e9) return value;
    refuse(entry.node, entry.key + " must be a percentage, such as 15 or \"15%\"");
  }
};

}  // namespace

std::map<std::string, double> Tolerances::of_metrics() const {
  std::map<std::string, double> all = by_metric;
  all.try_emplace(time_metric, time);
  for (const char* metric :
       {"dram__bytes_read.sum", "dram__bytes_write.sum", "lts__t_sectors_srcunit_tex_op_read.sum",
        "lts__t_sectors_srcunit_tex_op_write.sum"}) {
    all.try_emplace(metric, traffic);
  }
  return all;
}

std::string Program::folder_name() const {
  constexpr std::size_t longest = 100;
  std::string plain = name.substr(0, longest);
  for (char& letter : plain) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x80 && std::isalnum(code) == 0 && letter != '-') letter = '_';
  }
  return plain;
}

Suite parse_suite(std::string_view toml, const std::string& file) {
  return Parser(toml, file).parse();
}

}  // namespace tilecheck::nightly
