// Usage: triton_runner LAUNCHES [--dump FOLDER] [CASE...]
// Launches PTX as the lines that compile_triton.py wrote say. Each has a name, a kernel, a grid's
// x and y, threads and shared bytes, and then the arguments:
//   i32|i64|fp32 VALUE
//   input|output ELEMENT ROWS COLUMNS [tiled BOX_ROWS BOX_COLUMNS SWIZZLE]
//   scratch BYTES
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/programs/harness.h"

namespace tilecheck::testing {
namespace {

template <class T>
T take(std::istream& words) {
  T value{};
  require(static_cast<bool>(words >> value), "the launch's line is complete");
  return value;
}

template <class T>
std::vector<char> random_elements(std::size_t count) {
  std::vector<char> bytes(count * sizeof(T));
  for (std::size_t i = 0; i < count; ++i) {
    const T value(3 * case_random().unit());
    std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
  }
  return bytes;
}

struct Element {
  std::size_t bytes;
  CUtensorMapDataType type;
  std::vector<char> (*random)(std::size_t count);
};

const std::map<std::string, Element> elements = {
    {"fp32", {4, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, random_elements<float>}},
    {"fp16", {2, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, random_elements<__half>}},
    {"bf16", {2, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, random_elements<__nv_bfloat16>}},
    {"fp8e4nv", {1, CU_TENSOR_MAP_DATA_TYPE_UINT8, random_elements<__nv_fp8_e4m3>}},
};

struct Matrix {
  Element element;
  std::size_t rows;
  std::size_t columns;
  char* data = nullptr;
};

CUtensorMap tensor_map(const Matrix& matrix, std::istream& words) {
  void* encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                         cudaEnableDefault));
  require(encode != nullptr, "the driver has tensor maps");
  const std::array<cuuint64_t, 2> extents{matrix.columns, matrix.rows};
  const cuuint64_t pitch = matrix.columns * matrix.element.bytes;
  const auto box_rows = take<cuuint32_t>(words);
  const std::array<cuuint32_t, 2> box{take<cuuint32_t>(words), box_rows};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map;
  const CUresult status = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
      &map, matrix.element.type, extents.size(), matrix.data, extents.data(), &pitch, box.data(),
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      static_cast<CUtensorMapSwizzle>(take<int>(words)), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(status == CUDA_SUCCESS, "the tensor map is valid");
  return map;
}

class Arguments {
 public:
  explicit Arguments(std::istream& words) {
    for (std::string kind; words >> kind;) {
      if (kind == "i32") {
        add(take<std::int32_t>(words));
      } else if (kind == "i64") {
        add(take<std::int64_t>(words));
      } else if (kind == "fp32") {
        add(take<float>(words));
      } else if (kind == "scratch") {
        add(arrays_.emplace_back(take<std::size_t>(words) + 1).get());
      } else if (kind == "tiled") {
        pointers_.back() = keep(tensor_map(latest_, words));
      } else {
        require(kind == "input" || kind == "output", kind + " is a kind of argument");
        add_matrix(kind == "output", words);
      }
    }
  }

  void** pointers() { return pointers_.data(); }

  void report_outputs() const {
    for (const Matrix& output : outputs_) {
      report("out", output.data, output.rows * output.columns, output.element.bytes);
    }
  }

 private:
  template <class T>
  void* keep(const T& value) {
    return values_.emplace_back(std::make_shared<T>(value)).get();
  }

  template <class T>
  void add(const T& value) {
    pointers_.push_back(keep(value));
  }

  void add_matrix(bool is_output, std::istream& words) {
    latest_ = {elements.at(take<std::string>(words)), take<std::size_t>(words),
               take<std::size_t>(words)};
    const std::size_t count = latest_.rows * latest_.columns;
    latest_.data = is_output ? arrays_.emplace_back(count * latest_.element.bytes).get()
                             : arrays_.emplace_back(latest_.element.random(count)).get();
    if (is_output) outputs_.push_back(latest_);
    add(latest_.data);
  }

  std::vector<Array<char>> arrays_;
  std::vector<std::shared_ptr<void>> values_;
  std::vector<void*> pointers_;
  std::vector<Matrix> outputs_;
  Matrix latest_{};
};

void launch(const std::filesystem::path& folder, const std::string& line) {
  std::istringstream words(line);
  const auto ptx = folder / (take<std::string>(words) + ".ptx");
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadFromFile(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, take<std::string>(words).c_str()));
  const dim3 grid{take<unsigned>(words), take<unsigned>(words)};
  const auto threads = take<unsigned>(words);
  const auto shared_bytes = take<int>(words);
  Arguments arguments(words);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  check(cudaLaunchKernel(kernel, grid, threads, arguments.pointers(), shared_bytes));
  arguments.report_outputs();
  check(cudaLibraryUnload(library));
}

}  // namespace
}  // namespace tilecheck::testing

int main(int argc, char** argv) {
  using namespace tilecheck::testing;
  const std::filesystem::path launches = argc > 1 ? argv[1] : "";
  std::ifstream file(launches);
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);) {
    cases.push_back(
        {line.substr(0, line.find(' ')), [=] { launch(launches.parent_path(), line); }});
  }
  if (cases.empty()) {
    std::fprintf(stderr, "The first argument must be the launches.txt of compile_triton.py.\n");
    return 2;
  }
  return run_cases(argc - 1, argv + 1, cases);
}
