#include "cli/installation.h"

#include <fmt/core.h>

#include <stdexcept>

#include "cli/redirect.h"

namespace tilecheck::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* redirect_name = "libtilecheck_redirect.so";
constexpr const char* capture_name = "libtilecheck_capture.so";
constexpr const char* keep_ptx_name = "libtilecheck_keep_ptx.so";
constexpr const char* properties_name = "libtilecheck_properties.a";

// The loader splits its lists at colons, and skips longer names without a word.
void check_loadable(const fs::path& library) {
  constexpr std::size_t longest_path = 254;
  if (library.native().size() > longest_path || library.native().find(':') != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "the dynamic loader cannot use {}: move tilecheck to a shorter path with no colon",
        library.string()));
  }
}

}  // namespace

Installation Installation::find() {
  const fs::path home = fs::canonical("/proc/self/exe").parent_path();
  const auto beside = [&](const char* relative) { return (home / relative).lexically_normal(); };
  const Installation built{.stand_ins = beside("../sim/runtime"),
                           .redirect = beside(redirect_name),
                           .capture = beside("../nightly") / capture_name,
                           .include = beside(TILECHECK_BUILT_INCLUDE),
                           .layouts_include = beside("../layouts/include"),
                           .properties_include = beside(TILECHECK_BUILT_PROPERTIES_INCLUDE),
                           .properties_library = beside("../properties") / properties_name,
                           .probes = beside(TILECHECK_BUILT_PROBES)};
  const Installation installed{
      .stand_ins = beside(TILECHECK_INSTALLED_LIBRARIES),
      .redirect = beside(TILECHECK_INSTALLED_LIBRARIES) / redirect_name,
      .capture = beside(TILECHECK_INSTALLED_LIBRARIES) / capture_name,
      .include = beside(TILECHECK_INSTALLED_INCLUDE),
      .layouts_include = beside(TILECHECK_INSTALLED_INCLUDE),
      .properties_include = beside(TILECHECK_INSTALLED_INCLUDE),
      .properties_library = beside(TILECHECK_INSTALLED_LIBRARIES).parent_path() / properties_name,
      .probes = beside(TILECHECK_INSTALLED_LIBRARIES) / "probes"};
  Installation found = fs::exists(built.redirect) ? built : installed;
  for (const fs::path& part :
       {found.redirect, found.stand_ins / keep_ptx_name, found.stand_ins / "libcudart.so.13"}) {
    if (!fs::exists(part)) {
      throw std::runtime_error(fmt::format(
          "{} is missing; run ./dev build, or ./dev install PREFIX to put tilecheck elsewhere",
          part.string()));
    }
  }
  return found;
}

Environment Installation::loader_environment() const {
  const fs::path keep_ptx = stand_ins / keep_ptx_name;
  check_loadable(redirect);
  check_loadable(keep_ptx);
  // In this order: glibc 2.36 tells of dlsym only as far as the first auditor that does not ask.
  const std::string ours = keep_ptx.string() + ':' + redirect.string();
  const std::string others = environment_variable("LD_AUDIT");
  const bool nested = others.find(redirect.native()) != std::string::npos;
  return {{stand_ins_variable, stand_ins.string()},
          {"LD_AUDIT", nested ? others : ours + (others.empty() ? "" : ":") + others}};
}

}  // namespace tilecheck::cli
