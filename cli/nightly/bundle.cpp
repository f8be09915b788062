#include "cli/nightly/bundle.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>
#include <sstream>

#include "cli/files.h"
#include "cli/installation.h"
#include "cli/nightly/machine.h"
#include "cli/nvcc.h"
#include "cli/text.h"
#include "sim/devices/profile.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* top_name = "tilecheck-nightly";

// Every Linux has these, and they must suit its own programs; the driver's must suit its kernel.
constexpr std::array system_libraries{"libc.",      "libm.",     "libdl.",     "libpthread.",
                                      "librt.",     "libutil.",  "libresolv.", "libmvec.",
                                      "libstdc++.", "libgcc_s.", "libcuda.",   "libnvidia-"};
// Each is hundreds of megabytes.
constexpr std::array toolkit_libraries{"libcublas", "libcudnn",    "libcufft",
                                       "libcurand", "libcusolver", "libcusparse",
                                       "libnccl",   "libnvrtc",    "libnvJitLink"};

bool is_among(const std::string& name, std::span<const char* const> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

bool is_library(const fs::path& file) {
  return fs::is_regular_file(file) && file.filename().string().find(".so") != std::string::npos;
}

// A program that has only ever run on the simulator may not know where its runtime is.
fs::path in_the_toolkit(const std::string& library) {
  const std::optional<fs::path> nvcc = find_nvcc();
  return nvcc ? fs::canonical(*nvcc).parent_path() / "../lib64" / library : fs::path();
}

// The file, and what it names, by their paths from its folder.
std::set<fs::path> project_files(const Project& project) {
  std::set<fs::path> files{project.file.filename()};
  const auto add = [&](const fs::path& path) {
    if (path.is_absolute()) {
      throw std::runtime_error(
          fmt::format("{} would not be found on another machine; name it from "
                      "the folder of {}",
                      path.string(), project.file.string()));
    }
    if (!fs::exists(project.folder / path)) {
      throw std::runtime_error(fmt::format("there is no {}", (project.folder / path).string()));
    }
    files.insert(path.lexically_normal());
  };
  const std::vector<std::string_view> built_in = devices::built_in_profiles();
  for (const std::string& device : project.suite.devices) {
    if (std::ranges::count(built_in, device) == 0) add(device);
  }
  if (fs::exists(project.folder / kept_cases_folder)) add(kept_cases_folder);
  for (const nightly::Program& program : project.suite.programs) {
    const std::string& name = program.command.front();
    if (name.find('/') != std::string::npos || !find_program(name)) add(name);
    if (!program.waivers.empty()) add(program.waivers);
    for (const std::string& file : program.files) add(file);
  }
  return files;
}

// Where the file's folder goes, so that the paths that climb out of it stay in the bundle.
fs::path place_of_project(const Project& project, const std::set<fs::path>& files) {
  std::ptrdiff_t climbs = 0;
  for (const fs::path& file : files) {
    climbs = std::max(climbs, std::count(file.begin(), file.end(), ".."));
  }
  fs::path place;
  for (fs::path folder = project.folder; climbs-- > 0; folder = folder.parent_path()) {
    place = folder.filename() / place;
  }
  return "project" / place;
}

class Stage {
 public:
  Stage(fs::path top, const Installation& installation, Supervisor& supervisor)
      : top_(std::move(top)), installation_(installation), supervisor_(supervisor) {}

  // With the shared libraries that it needs.
  void add(const fs::path& from, const fs::path& to) {
    const fs::path target = (top_ / to).lexically_normal();
    if (fs::is_directory(from)) {
      fs::create_directories(target);
      for (const fs::path& entry : fs::directory_iterator(from)) add(entry, to / entry.filename());
      return;
    }
    fs::create_directories(target.parent_path());
    fs::copy_file(from, target, fs::copy_options::skip_existing);
    if (read_text(from, 4) == "\177ELF") add_libraries_of(from);
  }

  std::set<std::string> left_to_the_machine;

 private:
  // ldd prints "name => path (address)".
  void add_libraries_of(const fs::path& file) {
    std::istringstream lines(output_of(supervisor_, {"ldd", fs::absolute(file)}).value_or(""));
    for (std::string line; std::getline(lines >> std::ws, line);) {
      const std::size_t arrow = line.find(" => ");
      const std::string name = line.substr(0, arrow);
      if (arrow == std::string::npos || is_among(name, system_libraries)) continue;
      fs::path path = line.substr(arrow + 4, line.rfind(" (0x") - arrow - 4);
      // The stand-ins need one another, and must never be where a GPU's programs look.
      std::error_code ignored;
      if (fs::equivalent(path.parent_path(), installation_.stand_ins, ignored)) continue;
      if (!is_library(path)) path = in_the_toolkit(name);
      if (is_among(name, toolkit_libraries) || !is_library(path)) {
        left_to_the_machine.insert(name);
      } else {
        fs::create_directories(top_ / "deps");
        fs::copy_file(path, top_ / "deps" / name, fs::copy_options::skip_existing);
      }
    }
  }

  fs::path top_;
  const Installation& installation_;
  Supervisor& supervisor_;
};

// As it is installed.
void add_tilecheck(const Installation& installation, Stage& stage) {
  const fs::path libraries = fs::path("bin") / TILECHECK_INSTALLED_LIBRARIES;
  stage.add(fs::canonical("/proc/self/exe"), "bin/tilecheck");
  std::set<fs::path> parts(fs::directory_iterator(installation.stand_ins), {});
  parts.insert({installation.redirect, installation.capture});
  for (const fs::path& part : parts) {
    const bool is_for_linking = fs::is_symlink(part) && part.extension() == ".so";
    if (is_library(part) && !is_for_linking && part.extension() != ".symbols") {
      stage.add(part, libraries / part.filename());
    }
  }
}

void write_script(const fs::path& file, const std::string& body) {
  OutputFile(file).write(R"sh(#!/bin/sh
here=$(cd "$(dirname "$0")" && pwd)
export LD_LIBRARY_PATH="$here/deps${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
)sh" + body);
  using fs::perms;
  fs::permissions(file, perms::owner_exec | perms::group_exec | perms::others_exec,
                  fs::perm_options::add);
}

}  // namespace

void write_bundle(const Project& project, Supervisor& supervisor, const std::string& archive) {
  const std::set<fs::path> files = project_files(project);
  for (const fs::path& file : files) require_different(archive, {project.folder / file});
  OutputFile output(archive);
  const TemporaryFolder folder;
  const fs::path top = folder.path() / top_name;
  const Installation installation = Installation::find();
  Stage stage(top, installation, supervisor);
  add_tilecheck(installation, stage);
  const fs::path place = place_of_project(project, files);
  for (const fs::path& file : files) stage.add(project.folder / file, place / file);

  write_script(top / "tilecheck", "exec \"$here/bin/tilecheck\" \"$@\"\n");
  write_script(
      top / "run",
      fmt::format("export {}={} {}={}\nexec \"$here/bin/tilecheck\" nightly \"$here\"/{} \"$@\"\n",
                  commit_variable, shell_line({find_commit(supervisor, project.folder)}),
                  toolkit_variable, shell_line({find_toolkit(supervisor)}),
                  shell_line({place / project.file.filename()})));
  const fs::path packed = folder.path() / "bundle.tar.gz";
  if (!output_of(supervisor, {"tar", "--create", "--gzip", "--owner=0", "--group=0", "--file",
                              packed, "--directory", folder.path(), top_name})) {
    throw std::runtime_error("tar could not pack the bundle; it needs GNU tar, gzip, and room in " +
                             folder.path().parent_path().string());
  }
  output.write(read_text(packed, fs::file_size(packed)));
  fmt::print("{}: {:.1f} MB. Unpack it on the GPU's machine, and start {}/run\n",
             printable(archive), fs::file_size(packed) / 1e6, top_name);
  if (!stage.left_to_the_machine.empty()) {
    fmt::print("That machine must have {}\n", fmt::join(stage.left_to_the_machine, ", "));
  }
}

}  // namespace tilecheck::cli
