// The container in which nvcc embeds a translation unit's PTX and machine code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/ptx/parser.h"

namespace tilecheck::ptx {

// What a pointer given to cuModuleLoadData or __cudaRegisterFatBinary points at.
enum class ImageKind : std::uint8_t { fatbin, cubin, text };

// Goes by the magic number, and reads nothing past the terminator of a string.
// A __fatBinC_Wrapper_t counts as a fatbin.
ImageKind image_kind(const void* image);

// A view: the image must outlive it. Making one is cheap, as nothing is decompressed until asked
// for. Every member throws ReadError on a broken image.
class Fatbin {
 public:
  struct Entry {
    enum class Kind : std::uint8_t { ptx, cubin, other };
    enum class Compression : std::uint8_t { none, lz4, zstd };

    Kind kind = Kind::other;
    Compression compression = Compression::none;
    std::uint32_t sm = 0;
    bool architecture_specific = false;
    std::size_t offset = 0;  // of the entry in the image
    std::span<const std::byte> stored;
    std::uint64_t bytes = 0;  // once decompressed
  };

  explicit Fatbin(std::span<const std::byte> image);
  // A fatbin or a __fatBinC_Wrapper_t in this process, trusting the size in its header.
  static Fatbin at(const void* image);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  // The PTX that a device of this SM would compile: the newest it can run, sm_90a before sm_90.
  [[nodiscard]] std::optional<std::string> ptx_for(std::uint32_t sm) const;
  // The machine code that it would run, chosen likewise.
  [[nodiscard]] std::optional<std::vector<std::byte>> cubin_for(std::uint32_t sm) const;

 private:
  std::vector<Entry> entries_;
};

std::vector<std::byte> contents(const Fatbin::Entry& entry);

// The extent of a cubin in this process, trusting its header.
std::span<const std::byte> cubin_at(const void* image);

// Registers per thread, by the kernel's mangled name. Throws ReadError.
using RegisterCounts = std::map<std::string, std::uint32_t, std::less<>>;
RegisterCounts registers_per_thread(std::span<const std::byte> cubin);

}  // namespace tilecheck::ptx
