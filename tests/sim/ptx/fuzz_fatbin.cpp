// libFuzzer's target for the readers of fatbins and cubins: only a ReadError may come out.
#include <cstdlib>

#include "sim/ptx/fatbin.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  using namespace tilecheck::ptx;
  const std::span image(data, size);
  try {
    if (size >= 4 && image_kind(data) == ImageKind::cubin) {
      registers_per_thread(image);
      return 0;
    }
    const Fatbin fatbin(image);
    if (const auto cubin = fatbin.cubin_for(90)) registers_per_thread(*cubin);
    if (const auto text = fatbin.ptx_for(90); text && text->ends_with('\0')) std::abort();
  } catch (const ReadError& error) {
    if (std::string_view(error.what()).find(" byte ") == std::string_view::npos) std::abort();
  }
  return 0;
}
