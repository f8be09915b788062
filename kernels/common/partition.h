// Dividing work.
#pragma once

#include <cstdint>

#include "layouts/require.h"

namespace tilecheck::kernels {

TILECHECK_ANYWHERE std::int64_t ceil_div(std::int64_t count, std::int64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

// Cuts items into consecutive parts whose sizes differ by at most one, the larger parts first.
class EvenParts {
 public:
  EvenParts() = default;
  TILECHECK_ANYWHERE EvenParts(unsigned items, unsigned parts)
      : parts_(parts), least_(items / parts), larger_parts_(items % parts) {}

  [[nodiscard]] TILECHECK_ANYWHERE unsigned parts() const { return parts_; }
  [[nodiscard]] TILECHECK_ANYWHERE unsigned items() const { return begin(parts_); }

  [[nodiscard]] TILECHECK_ANYWHERE unsigned begin(unsigned part) const {
    return part * least_ + (part < larger_parts_ ? part : larger_parts_);
  }
  [[nodiscard]] TILECHECK_ANYWHERE unsigned size(unsigned part) const {
    return least_ + (part < larger_parts_ ? 1 : 0);
  }
  [[nodiscard]] TILECHECK_ANYWHERE unsigned part_of(unsigned item) const {
    return item < begin(larger_parts_) ? item / (least_ + 1) : (item - larger_parts_) / least_;
  }

 private:
  unsigned parts_ = 1;
  unsigned least_ = 0;
  unsigned larger_parts_ = 0;
};

}  // namespace tilecheck::kernels
