// The pictures on the residency page, as inline SVG.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "traces/residency/residency.h"

namespace tilecheck::traces {

// Safe as the text of an element, and in a quoted attribute.
std::string escaped(std::string_view text);

// The tensors that take the most room get colours of their own, and the others share grey.
class Palette {
 public:
  explicit Palette(const Residency& residency);

  [[nodiscard]] const std::vector<TensorId>& tensors() const { return tensors_; }
  [[nodiscard]] std::string_view colour_of(TensorId tensor) const;

 private:
  std::vector<TensorId> tensors_;
};

// These two share a time axis, over all launches.
std::string residency_chart(const Residency& residency, const Palette& palette);
std::string address_map(const Residency& residency, const Palette& palette);

// DRAM reads against L2's size, over the bars of reuse distances.
std::string miss_curve(const DistanceBins& bins, const TensorUse& use, std::string_view colour);

}  // namespace tilecheck::traces
