// Between one GPC and L2: an SM that asks for sectors which another is waiting for shares its
// reply.
#pragma once

#include <array>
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
    std::uint8_t sectors = 0;
    Cycles reply = 0;  // when it arrives

    // True if it now serves this SM too.
    bool admits(Line wanted, SectorMask wanted_sectors, std::uint32_t sm, Cycles now) {
      if (line != wanted || now >= reply || free_seats == 0 || last_sm == sm ||
          (wanted_sectors & ~SectorMask{sectors}) != 0) {
        return false;
      }
      last_sm = static_cast<std::uint16_t>(sm);
      --free_seats;
      return true;
    }
  };

  explicit RequestMerger(std::size_t entries) : open_((entries + neighbours - 1) / neighbours) {}

  // The last request for this line, unless one for another line has displaced it.
  Request& latest(Line line, SectorMask sectors) {
    const auto number = static_cast<std::uint32_t>(line);
    const std::uint32_t key = number / neighbours + (sectors & -sectors) * 0x1'0001'03;
    return open_[std::uint32_t{key * 0x9E3779B1} * open_.size() >> 32]
        .requests[number % neighbours];
  }

  void clear() { open_.assign(open_.size(), {}); }

 private:
  // Consecutive lines stay together, for the host's cache.
  static constexpr std::uint32_t neighbours = 4;
  struct alignas(64) Group {
    std::array<Request, neighbours> requests;
  };

  std::vector<Group> open_;
};

}  // namespace tilecheck::memory
