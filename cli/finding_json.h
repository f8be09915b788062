// One finding, obstacle or launch, as JSON.
#pragma once

#include <string>

#include "cli/json_values.h"
#include "sim/check/report.h"

namespace tilecheck::cli {

void add_kernel(json::object& object, const std::string& symbol);
void add_site(json::object& object, const events::Site& site);

json::object finding_object(const check::Finding& finding);
json::object obstacle_object(const check::Obstacle& obstacle);
json::object launch_object(const check::Report::ProcessLaunch& launch);

}  // namespace tilecheck::cli
