#include "sim/check/races/shadow_page.h"

#include <algorithm>

namespace tilecheck::check::races {

void ShadowPage::forget(Granules range) {
  for (Plane& plane : planes_) std::fill(&plane.cells[range.first], &plane.cells[range.end], 0);
}

void ShadowPage::refine(unsigned shift) {
  const unsigned split = shift_ - shift;
  shift_ = shift;
  for (Plane& plane : planes_) {
    auto cells = std::make_unique_for_overwrite<Cell[]>(granule_count());
    for (std::uint32_t i = 0; i < granule_count() >> split; ++i)
      std::fill_n(&cells[i << split], 1U << split, plane.cells[i]);
    plane.cells = std::move(cells);
  }
}

Cell* ShadowPage::add_plane(Plane::Key key, Cell stamp) {
  planes_.push_back({key, stamp, std::make_unique<Cell[]>(granule_count())});
  return planes_.back().cells.get();
}

}  // namespace tilecheck::check::races
