#include "cli/campaign/campaign.h"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <random>
#include <stdexcept>
#include <utility>

#include "cli/campaign/stored_json.h"

namespace tilecheck::cli::campaign {
namespace {

namespace fs = std::filesystem;

// Of the whole folder. Goes up when an older release could no longer resume it.
constexpr std::uint64_t format_version = 1;
constexpr const char* plan_name = "campaign.json";

std::string checksum_of(const std::string& path) {
  std::ifstream file = open_input(path);
  boost::crc_32_type sum;
  std::array<char, 1 << 16> piece{};
  while (file.read(piece.data(), piece.size()), file.gcount() > 0) {
    sum.process_bytes(piece.data(), file.gcount());
  }
  return fmt::format("crc32:{:08x}", sum.checksum());
}

json::object object_of(const Plan& plan) {
  return {{"command", json::value_from(plan.command)},
          {"options", json::value_from(plan.options)},
          {"working_folder", plan.working_folder},
          {"program", plan.program},
          {"rc_params", plan.rc_params},
          {"first_seed", plan.first_seed},
          {"seeds", plan.seeds},
          {"shards", plan.shards},
          {"time_limit", plan.time_limit},
          {"checksums", json::value_from(plan.checksums)}};
}

Plan plan_of(const json::value& object) {
  Plan plan{.command = json::value_to<Arguments>(object.at("command")),
            .options = json::value_to<Arguments>(object.at("options")),
            .program = text_at(object, "program"),
            .working_folder = text_at(object, "working_folder"),
            .rc_params = text_at(object, "rc_params"),
            .first_seed = number_at(object, "first_seed"),
            .seeds = number_at(object, "seeds"),
            .shards = number_at(object, "shards"),
            .time_limit = number_at(object, "time_limit"),
            .checksums = json::value_to<decltype(Plan::checksums)>(object.at("checksums"))};
  if (plan.command.empty() || plan.shards == 0 || plan.shards > plan.seeds) {
    throw std::out_of_range("nothing to run");
  }
  return plan;
}

}  // namespace

std::string Plan::add_checksum(const std::string& file) {
  if (!fs::is_regular_file(file)) {
    throw std::runtime_error(file + " is read again for each seed, so it must be a regular file");
  }
  // A link stays a link, since a program may go by its own name, as a venv's Python does.
  const fs::path given = fs::absolute(file);
  std::string path = fs::canonical(given.parent_path()) / given.filename();
  checksums[path] = checksum_of(path);
  return path;
}

void Plan::require_unchanged_files() const {
  for (const auto& [file, checksum] : checksums) {
    if (checksum_of(file) == checksum) continue;
    throw std::runtime_error(
        file + " has changed since the campaign began; restore it, or start in another --folder");
  }
}

std::string Plan::difference_from(const Plan& other) const {
  const json::object others = object_of(other);
  for (const auto& [name, value] : object_of(*this)) {
    if (value == others.at(name)) continue;
    return fmt::format("\"{}\" is {}, not {}", std::string_view(name), json::serialize(value),
                       json::serialize(others.at(name)));
  }
  return {};
}

fs::path Campaign::plan_file() const { return folder / plan_name; }

std::optional<Campaign> Campaign::load(const fs::path& folder) {
  const fs::path file = folder / plan_name;
  if (!fs::exists(file)) return std::nullopt;
  open_input(file);
  try {
    const json::value stored = read_json(file);
    if (number_at(stored, "version") <= format_version) {
      return Campaign{folder, text_at(stored, "id"), plan_of(stored)};
    }
  } catch (const std::exception&) {
    throw std::runtime_error(file.string() + " is damaged, or is not from tilecheck");
  }
  throw std::runtime_error(file.string() + " needs a newer tilecheck");
}

Campaign Campaign::create(const fs::path& folder, Plan plan) {
  if (!fs::is_empty(folder)) {
    throw std::runtime_error(folder.string() + " holds other files; choose another --folder");
  }
  std::random_device random;
  Campaign campaign{folder, fmt::format("{:08x}{:08x}", random(), random()), std::move(plan)};
  json::object object{{"version", format_version}, {"id", campaign.id}};
  for (const auto& [name, value] : object_of(campaign.plan)) object[name] = value;
  OutputFile(folder / plan_name).write(json::serialize(object) + '\n');
  return campaign;
}

}  // namespace tilecheck::cli::campaign
