#include "cli/finding_json.h"

#include <cmath>
#include <filesystem>

#include "cli/nvcc.h"
#include "cli/text.h"

namespace tilecheck::cli {
namespace {

using Cause = check::Obstacle::Cause;

json::array dimensions(const events::Dim3& dim) { return {dim.x, dim.y, dim.z}; }

json::object location(const events::SourceLine& place) {
  return {{"file", std::filesystem::path(place.file).lexically_normal().string()},
          {"line", place.line},
          {"column", place.column}};
}

json::object metrics_object(const std::map<std::string, double>& metrics) {
  json::object object;
  for (const auto& [name, value] : metrics) {
    object[name] = name.ends_with(".sum") ? json::value(std::llround(value)) : json::value(value);
  }
  return object;
}

json::object share_object(const check::Report::Share& share) {
  json::object object{{"name", share.name}};
  if (!share.lines.empty()) object["locations"] = list(share.lines, location);
  object["metrics"] = metrics_object(share.metrics);
  return object;
}

void add_threads(json::object& object, const std::optional<check::Threads>& threads) {
  if (!threads) return;
  object["block"] = dimensions(threads->block);
  object["warp"] = threads->warp;
  json::array& lanes = object["lanes"].emplace_array();
  for (unsigned lane = 0; lane < events::warp_size; ++lane) {
    if ((threads->lanes >> lane & 1) != 0) lanes.emplace_back(lane);
  }
}

}  // namespace

void add_kernel(json::object& object, const std::string& symbol) {
  object["kernel"] = demangled(symbol);
  object["symbol"] = symbol;
}

void add_site(json::object& object, const events::Site& site) {
  object["locations"] = list(site.lines, location);
  if (site.instruction.empty()) return;
  object["instruction"] = site.instruction;
  object["ptx_line"] = site.ptx_line;
}

json::object finding_object(const check::Finding& finding) {
  json::object object{{"kind", string_of(name_of(finding.kind))},
                      {"severity", string_of(name_of(finding.severity))},
                      {"message", finding.message}};
  add_kernel(object, finding.kernel);
  add_site(object, finding.site);
  add_threads(object, finding.threads);
  if (finding.place) {
    object["tensor"] = finding.place->tensor;
    object["offset"] = finding.place->offset;
  }
  object["count"] = finding.count;
  if (const auto& counterpart = finding.other) {
    for (const events::SourceLine& place : counterpart->site.lines) {
      json::object entry = location(place);
      entry["other"] = true;
      object["locations"].as_array().push_back(entry);
    }
    json::object& other = object["other"].emplace_object();
    add_kernel(other, counterpart->kernel);
    add_site(other, counterpart->site);
    add_threads(other, counterpart->threads);
  }
  return object;
}

json::object obstacle_object(const check::Obstacle& obstacle) {
  json::object object{{"cause", string_of(name_of(obstacle.cause))}, {"message", obstacle.message}};
  add_kernel(object, obstacle.kernel);
  add_site(object, obstacle.site);
  if (obstacle.cause == Cause::needs_rebuild) object["nvcc_flags"] = string_of(nvcc_flags);
  return object;
}

json::object launch_object(const check::Report::ProcessLaunch& launch) {
  json::object object;
  add_kernel(object, launch.kernel);
  object["grid"] = dimensions(launch.shape.grid);
  object["block"] = dimensions(launch.shape.block);
  object["cluster"] = dimensions(launch.shape.cluster);
  object["dynamic_shared_bytes"] = launch.shape.dynamic_shared_bytes;
  object["warp_instructions"] = launch.warp_instructions;
  object["outputs_computed"] = !launch.skipped_products;
  if (launch.metrics.empty()) return object;
  object["metrics"] = metrics_object(launch.metrics);
  if (!launch.bound.empty()) object["bound"] = launch.bound;
  object["tensors"] = list(launch.tensors, share_object);
  object["lines"] = list(launch.lines, share_object);
  return object;
}

}  // namespace tilecheck::cli
