#include "cli/nightly/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "cli/files.h"
#include "cli/text.h"
#include "nightly/junit.h"
#include "nightly/page.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;
using nightly::Night;
using nightly::StoredHalf;
using nightly::Verdict;

constexpr const char* json_name = "report.json";
constexpr const char* page_name = "report.html";
constexpr const char* junit_name = "junit.xml";

// "2030-01-31T02-00-00Z-NVIDIA-H200"
std::string stamp_of(const nightly::Setting& setting) {
  std::string stamp = setting.started + '-' + setting.card;
  std::ranges::replace_if(stamp, [](unsigned char code) { return std::isalnum(code) == 0; }, '-');
  return stamp;
}

std::vector<Night> nights_before(const nightly::Setting& tonight, const fs::path& folder) {
  std::vector<Night> nights;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    if (file.extension() != ".json") continue;
    try {
      Night night = nightly::parse_night(read_text(file, 1 << 30));
      if (night.setting.started < tonight.started) nights.push_back(std::move(night));
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "tilecheck: {} is not used, and is left in place: {}\n",
                 printable(file.string()), error.what());
    }
  }
  std::ranges::sort(nights, {}, [](const Night& night) { return night.setting.started; });
  return nights;
}

// Copies one program's part of a half to where the next night will not replace it.
fs::path keep(const StoredHalf& stored, const nightly::Program& program, const fs::path& folder) {
  std::error_code ignored;
  if (fs::equivalent(stored.folder, folder, ignored)) return folder;
  fs::create_directories(folder / program.folder_name());
  for (const fs::path part : {nightly::half_file + std::string(), program.folder_name()}) {
    fs::copy(stored.folder / part, folder / part,
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  return folder;
}

// Keeps what the failure needs, and gives the command that replays it.
std::string replay_of(const Project& project, const nightly::Program& program, Verdict verdict,
                      const StoredHalf& gpu, const StoredHalf& simulator, const fs::path& folder) {
  const fs::path kept = keep(gpu, program, folder / "gpu");
  if (verdict == Verdict::simulator_wrong) {
    return shell_line({"tilecheck", "nightly", project.file, "--program", program.name,
                       "--gpu-half", kept, "--output", folder / "replayed"});
  }
  const auto& on_gpu =
      *std::ranges::find(gpu.half.programs, program.name, &nightly::ProgramHalf::name);
  const bool failed_there = on_gpu.run.status != 0 || on_gpu.run.timed_out;
  const fs::path half = failed_there ? kept : keep(simulator, program, folder / "simulator");
  return shell_line({"sh", half / program.folder_name() / nightly::replay_file});
}

void print_indented(const std::string& text) {
  std::istringstream lines(printable(text));
  for (std::string line; std::getline(lines, line);) fmt::print("    {}\n", line);
}

void print(const Night& night, const fs::path& output) {
  for (const nightly::ProgramResult& program : night.programs) {
    for (const nightly::Check& check : program.checks) {
      fmt::print("{}: {}: {}\n", printable(program.name), check.name, words_of(check.verdict));
      print_indented(check.message);
      if (check.verdict != Verdict::passed) print_indented(check.details);
      if (!check.replay.empty()) print_indented("To replay it with no GPU: " + check.replay);
    }
  }
  const nightly::Setting& setting = night.setting;
  fmt::print("{}", printable(fmt::format(
                       "\nnightly: {}\n    card {}, driver {}, toolkit {}, commit {}\n    {}\n",
                       words_of(night.verdict()), setting.card, setting.driver, setting.toolkit,
                       setting.commit, (output / page_name).string())));
}

}  // namespace

void remove_reports(const ResultFolders& folders) {
  for (const char* name : {json_name, page_name, junit_name}) fs::remove(folders.output / name);
}

Verdict publish(const Project& project, const StoredHalf& gpu, const StoredHalf& simulator,
                const ResultFolders& folders) {
  const std::vector<Night> history = nights_before(gpu.half.setting, folders.history);
  Night night = join(project.suite, gpu, simulator, history);
  const std::string stamp = stamp_of(night.setting);
  for (std::size_t i = 0; i < night.programs.size(); ++i) {
    nightly::Check& outputs = night.programs[i].checks.front();
    if (!is_failure(outputs.verdict)) continue;
    outputs.replay = replay_of(project, project.suite.programs[i], outputs.verdict, gpu, simulator,
                               folders.output / "failures" / stamp);
  }
  const std::string json = valid_utf8(json_of(night));
  OutputFile(folders.output / json_name).write(json);
  OutputFile(folders.output / junit_name).write(valid_utf8(junit_of(night)));
  OutputFile(folders.output / page_name).write(valid_utf8(page_of(night, history)));
  if (folders.adds_to_history) OutputFile(folders.history / (stamp + ".json")).write(json);
  print(night, folders.output);
  return night.verdict();
}

}  // namespace tilecheck::cli
