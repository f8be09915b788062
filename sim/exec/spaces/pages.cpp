#include "sim/exec/spaces/pages.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <new>
#include <tuple>

namespace tilecheck::exec {
namespace {

constexpr std::uint64_t alignment = 256;
// Below this, a system call and its page faults cost more than clearing the bytes.
constexpr std::uint64_t smallest_mapping = 128 << 10;

}  // namespace

std::byte* allocate_pages(std::uint64_t bytes) {
  if (bytes < smallest_mapping) {
    const std::uint64_t rounded = round_up(bytes + 1, alignment);
    void* storage = std::aligned_alloc(alignment, rounded);
    if (storage == nullptr) throw std::bad_alloc();
    return static_cast<std::byte*>(std::memset(storage, 0, rounded));
  }
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  // A huge page would commit 2 MiB for each touched row of a sparse tensor.
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  return static_cast<std::byte*>(pages);
}

void release_pages(std::byte* pages, std::uint64_t bytes) {
  if (bytes < smallest_mapping) {
    std::free(pages);
  } else {
    munmap(pages, bytes);
  }
}

std::byte* allocate_isolated_pages(std::uint64_t bytes, std::uint64_t margin) {
  return allocate_pages(bytes + 2 * margin) + margin;
}

void retire_isolated_pages(std::byte* pages, std::uint64_t bytes, std::uint64_t margin) {
  // If this fails, the memory merely stays.
  std::ignore = mmap(pages - margin, bytes + 2 * margin, PROT_NONE,
                     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

}  // namespace tilecheck::exec
