#include "nightly/capture/target.h"

#include <cuda.h>
#include <dlfcn.h>

#include "sim/runtime/core/footprint_abi.h"

namespace tilecheck::nightly {

// RTLD_NEXT alone would miss what Python and the runtime load for themselves. And it would find the
// stand-in for CUDA 12, which only calls us again on its way to the one for CUDA 13.
void* real_symbol(const char* name) {
  for (const char* file : {"libcudart.so.13", "libcudart.so.12", "libcuda.so.1"}) {
    void* const library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (void* symbol = library != nullptr ? dlsym(library, name) : nullptr) return symbol;
  }
  return dlsym(RTLD_NEXT, name);
}

std::uint32_t Target::wait() const {
  return is_simulator_ ? CUDA_SUCCESS : TILECHECK_REAL(cuCtxSynchronize)();
}

bool Target::read(char* to, std::uint64_t address, std::uint64_t bytes) const {
  if (is_simulator_) return TILECHECK_REAL(tilecheck_peek)(to, address, bytes);
  return TILECHECK_REAL(cuMemcpyDtoH_v2)(to, address, bytes) == CUDA_SUCCESS;
}

void Target::clear(std::uint64_t address, std::uint64_t bytes) const {
  // A pool's memory may still be in use by the work before it, and a fill does not block.
  if (is_simulator_ || wait() != CUDA_SUCCESS) return;
  TILECHECK_REAL(cuMemsetD8_v2)(address, 0, bytes);
  TILECHECK_REAL(cuCtxSynchronize)();
}

Footprint Target::take_footprint() const {
  const TilecheckMarkVisitor add = [](TilecheckMark mark, const char* text, std::uint64_t address,
                                      std::uint64_t /*bytes*/, void* kept) {
    Footprint& footprint = *static_cast<Footprint*>(kept);
    if (mark == TilecheckMark::kernel) footprint.kernels.emplace_back(text);
    if (mark == TilecheckMark::read) footprint.read.insert(address);
    if (mark == TilecheckMark::written) footprint.written.insert(address);
    if (mark == TilecheckMark::excuse || mark == TilecheckMark::finding) footprint.excuse = text;
    if (mark == TilecheckMark::finding) footprint.has_finding = true;
  };
  Footprint footprint;
  if (is_simulator_) TILECHECK_REAL(tilecheck_take_footprint)(add, &footprint);
  return footprint;
}

std::vector<Span> Target::undefined_in(std::uint64_t address, std::uint64_t bytes) const {
  const TilecheckMarkVisitor add = [](TilecheckMark /*mark*/, const char* /*text*/,
                                      std::uint64_t start, std::uint64_t length, void* kept) {
    auto& spans = *static_cast<std::vector<Span>*>(kept);
    if (spans.empty() || spans.back().offset + spans.back().bytes != start)
      spans.push_back({start});
    spans.back().bytes += length;
  };
  std::vector<Span> spans;
  if (is_simulator_) TILECHECK_REAL(tilecheck_visit_undefined)(address, bytes, add, &spans);
  for (Span& span : spans) span.offset -= address;
  return spans;
}

}  // namespace tilecheck::nightly
