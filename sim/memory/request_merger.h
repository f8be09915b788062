// Between one GPC and L2: an SM that asks for sectors which another is waiting for shares its
// reply.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/line.h"
#include "sim/memory/outcome.h"

namespace tilecheck::memory {

class RequestMerger {
 public:
  struct Request {
    Line line{};
    std::uint16_t last_sm = 0;
    std::uint8_t free_seats = 0;
    SectorMask sectors = 0;
    Cycles reply = 0;  // when it arrives

    // True if it now serves this SM too.
    bool admits(Line wanted, SectorMask wanted_sectors, std::uint32_t sm, Cycles now) {
      if (line != wanted || now >= reply || free_seats == 0 || last_sm == sm ||
          (wanted_sectors & ~sectors) != 0) {
        return false;
      }
      last_sm = static_cast<std::uint16_t>(sm);
      --free_seats;
      return true;
    }
  };

  explicit RequestMerger(std::size_t entries) : open_(entries) {}

  // The last request for this line, unless one for another line has displaced it.
  Request& latest(Line line, SectorMask sectors) {
    const std::uint32_t key = static_cast<std::uint32_t>(line) + (sectors & -sectors) * 0x1'0001'03;
    return open_[std::uint32_t{key * 0x9E3779B1} * open_.size() >> 32];
  }

  void clear() { open_.assign(open_.size(), {}); }

 private:
  std::vector<Request> open_;
};

}  // namespace tilecheck::memory
