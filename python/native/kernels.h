// Loading and launching kernels. What a CUDA call would refuse is reported, and throws CudaError.
#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilecheck::python {

struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::string kind;  // "float", "integer", or "bits" if the PTX does not say
};

struct KernelInfo {
  std::string symbol;
  std::vector<std::string> names;  // demangled: whole, qualified and bare
  std::vector<Parameter> parameters;
};

struct LaunchOptions {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::array<std::uint32_t, 3> cluster{};  // zeros for none
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  bool programmatic = false;
  std::uintptr_t stream = 0;
};

class Module {
 public:
  // `image` is PTX or a fatbin. A cubin of the same code, if there is one, gives the registers.
  Module(const std::string& image, std::string_view cubin);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] const std::vector<KernelInfo>& kernels() const { return kernels_; }
  // Registers for each thread, and the most threads that a block may have.
  [[nodiscard]] std::array<std::uint32_t, 2> resources(const std::string& symbol) const;
  void launch(const std::string& symbol, const LaunchOptions& options,
              std::string parameters) const;

 private:
  CUmodule handle_ = nullptr;
  std::vector<KernelInfo> kernels_;
};

// The arguments of cuTensorMapEncodeTiled, or of cuTensorMapEncodeIm2col if it has corners. Then
// `box` is the channels and the pixels.
struct TensorMapFields {
  int type = 0;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint64_t> strides;
  std::vector<cuuint32_t> box;
  std::vector<cuuint32_t> steps;
  std::vector<int> lower_corner;
  std::vector<int> upper_corner;
  int interleave = 0;
  int swizzle = 0;
  int l2_promotion = 0;
  int fill = 0;
};

std::string encode_tensor_map(std::uint64_t address, const TensorMapFields& fields);

}  // namespace tilecheck::python
