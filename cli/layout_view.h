// What `tilecheck layout` shows of each kind of layout.
#pragma once

#include <cstdint>
#include <string>

#include "layouts/fragment.h"
#include "layouts/raster.h"
#include "layouts/shared.h"

namespace tilecheck::cli {

enum class LayoutFormat : std::uint8_t { txt, json, svg };

std::string show_shared(const layouts::SharedLayout& layout, int element_bytes,
                        LayoutFormat format);
std::string show_fragment(const layouts::Fragment& fragment, const std::string& name,
                          LayoutFormat format);
std::string show_raster(layouts::GridPoint grid, std::int64_t panel, layouts::PanelsOf panels,
                        LayoutFormat format);

}  // namespace tilecheck::cli
