// The C interface under <tilecheck/control.h>, which is the one to use from C++. It only grows: by
// new symbols, and by new fields at the end of a struct, whose `size` says how many are there.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct TilecheckLocation {
  const char* file;
  std::uint32_t line;
};

// One instruction, and the threads that ran it. `lanes` is 0 where no thread is known.
struct TilecheckAccess {
  const char* kernel;
  const TilecheckLocation* locations;
  std::size_t location_count;
  std::uint32_t block[3];
  std::uint32_t warp;
  std::uint32_t lanes;
};

struct TilecheckFinding {
  std::size_t size;
  const char* kind;
  const char* severity;
  const char* message;
  const TilecheckAccess* access;
  const TilecheckAccess* other;  // or null
  const char* tensor;
  std::int64_t offset;
  std::uint64_t count;
};

// With rank 0 it only names `bytes` bytes. Otherwise `bytes` may be 0, to end at the last element.
struct TilecheckTensor {
  std::size_t size;
  const char* name;
  const void* data;
  std::uint64_t bytes;
  std::uint64_t element_bytes;
  std::size_t rank;
  const std::int64_t* extents;
  const std::int64_t* strides;  // null for row-major order with no gaps
  bool bounded;
  bool read_only;
};

struct TilecheckTraffic {
  std::size_t size;
  std::uint64_t bytes_read;
  std::uint64_t bytes_written;
  const TilecheckAccess* last_read;  // or null
  const TilecheckAccess* last_write;
};

// What a visitor is shown lasts only as long as its call.
using TilecheckFindingVisitor = void (*)(const TilecheckFinding* finding, void* user_data);
using TilecheckTrafficVisitor = void (*)(const TilecheckTraffic* traffic, void* user_data);

void tilecheck_visit_findings(TilecheckFindingVisitor visitor, void* user_data);
void tilecheck_clear_findings();

void tilecheck_add_tensor(const TilecheckTensor* tensor);
void tilecheck_forget_tensor(const void* data);
void tilecheck_mark_undefined(const void* data, std::uint64_t bytes);

void tilecheck_watch(const void* data, std::uint64_t bytes);
// Of the tensor with that name, or if it is null of the watched range.
void tilecheck_visit_traffic(const char* name, const void* data, std::uint64_t bytes,
                             TilecheckTrafficVisitor visitor, void* user_data);
std::uint64_t tilecheck_launch_count();

std::uint64_t tilecheck_seed();
void tilecheck_set_seed(std::uint64_t seed);
void tilecheck_require_determinism(bool required);
void tilecheck_set_sm_count(std::uint32_t count);
void tilecheck_run_only_last_blocks(std::uint64_t count);

}  // extern "C"
