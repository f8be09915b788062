#include "sim/runtime/cublas/product.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "sim/numerics/convert.h"
#include "sim/runtime/core/ordering.h"
#include "sim/runtime/exports.h"

namespace tilecheck::runtime {
namespace {

struct ElementType {
  std::uint64_t bytes;
  double (*load)(const std::byte*);
  void (*store)(std::byte*, double);
};

template <class T>
T load_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
constexpr ElementType native{
    sizeof(T), [](const std::byte* from) -> double { return load_as<T>(from); },
    [](std::byte* to, double value) {
      if constexpr (std::is_integral_v<T>) {
        value = std::clamp<double>(std::nearbyint(value), std::numeric_limits<T>::min(),
                                   std::numeric_limits<T>::max());
      }
      const auto stored = static_cast<T>(value);
      std::memcpy(to, &stored, sizeof stored);
    }};

template <numerics::Format format, class Bits,
          numerics::Overflow overflow = numerics::Overflow::ieee>
constexpr ElementType narrow{
    sizeof(Bits),
    [](const std::byte* from) -> double { return numerics::widen<format>(load_as<Bits>(from)); },
    [](std::byte* to, double value) {
      const auto bits = static_cast<Bits>(numerics::narrow<format, overflow>(value));
      std::memcpy(to, &bits, sizeof bits);
    }};

const ElementType& element_type(cudaDataType type) {
  switch (type) {
    case CUDA_R_64F:
      return native<double>;
    case CUDA_R_32F:
      return native<float>;
    case CUDA_R_32I:
      return native<std::int32_t>;
    case CUDA_R_8I:
      return native<std::int8_t>;
    case CUDA_R_16F:
      return narrow<numerics::f16, std::uint16_t>;
    case CUDA_R_16BF:
      return narrow<numerics::bf16, std::uint16_t>;
    case CUDA_R_8F_E4M3:
      return narrow<numerics::e4m3, std::uint8_t, numerics::Overflow::saturate>;
    case CUDA_R_8F_E5M2:
      return narrow<numerics::e5m2, std::uint8_t, numerics::Overflow::saturate>;
    default:
      unsupported("cudaDataType " + std::to_string(type));
  }
}

std::byte* device_bytes(const Machine& machine, std::uint64_t address, std::uint64_t bytes,
                        const char* role) {
  return storage_of(machine, {address, Side::device}, {bytes}, role);
}

double value_of(const Machine& machine, const Scalar& scalar) {
  if (scalar.device_pointer == nullptr) return scalar.value;
  const ElementType& type = element_type(scalar.type);
  return type.load(
      device_bytes(machine, address_of(scalar.device_pointer), type.bytes, "a scalar"));
}

std::uint64_t address_of_batch(const Machine& machine, const Matrix& matrix, std::int64_t batch,
                               const char* role) {
  const std::uint64_t address = address_of(matrix.data);
  if (!matrix.is_list) return address + batch * matrix.batch_step * element_type(matrix.type).bytes;
  return load_as<std::uint64_t>(
      device_bytes(machine, address + batch * sizeof address, sizeof address, role));
}

// One batch's matrix, where the simulator stores it. It must not be empty.
class MatrixView {
 public:
  MatrixView(const Machine& machine, const Matrix& matrix, std::int64_t batch, const char* role)
      : matrix_(matrix), type_(element_type(matrix.type)) {
    const std::uint64_t address = address_of_batch(machine, matrix, batch, role);
    const BoxPlace place{address, Side::device, matrix.row_step * type_.bytes,
                         matrix.column_step * type_.bytes};
    const BoxSize size{type_.bytes, static_cast<std::uint64_t>(matrix.rows),
                       static_cast<std::uint64_t>(matrix.columns)};
    storage_ = storage_of(machine, place, size, role);
  }

  [[nodiscard]] double get(std::int64_t row, std::int64_t column) const {
    return type_.load(at(row, column));
  }
  void set(std::int64_t row, std::int64_t column, double value) const {
    type_.store(at(row, column), value);
  }

 private:
  [[nodiscard]] std::byte* at(std::int64_t row, std::int64_t column) const {
    return storage_ + (row * matrix_.row_step + column * matrix_.column_step) * type_.bytes;
  }

  const Matrix& matrix_;
  const ElementType& type_;
  std::byte* storage_ = nullptr;
};

// A * B, column by column. A is widened a tile at a time, which then stays in the host's cache.
std::vector<double> multiply(const MatrixView& a, const MatrixView& b, std::int64_t m,
                             std::int64_t n, std::int64_t k) {
  constexpr std::int64_t tile_rows = 256;
  constexpr std::int64_t tile_depth = 64;
  std::vector<double> sums(m * n);
  std::vector<double> a_tile(tile_rows * tile_depth);
  std::vector<double> b_panel(n * tile_depth);
  for (std::int64_t first_k = 0; first_k < k; first_k += tile_depth) {
    const std::int64_t depth = std::min(tile_depth, k - first_k);
    for (std::int64_t i = 0; i < n * depth; ++i) b_panel[i] = b.get(first_k + i % depth, i / depth);
    for (std::int64_t first_row = 0; first_row < m; first_row += tile_rows) {
      const std::int64_t rows = std::min(tile_rows, m - first_row);
      for (std::int64_t i = 0; i < rows * depth; ++i) {
        a_tile[i] = a.get(first_row + i % rows, first_k + i / rows);
      }
      for (std::int64_t column = 0; column < n; ++column) {
        double* __restrict out = &sums[column * m + first_row];
        for (std::int64_t step = 0; step < depth; ++step) {
          const double* in = &a_tile[step * rows];
          const double factor = b_panel[column * depth + step];
          for (std::int64_t row = 0; row < rows; ++row) out[row] += in[row] * factor;
        }
      }
    }
  }
  return sums;
}

// As BLAS says, a zero alpha or beta leaves its matrices unread.
void compute(const Machine& machine, const Product& product, std::int64_t batch) {
  const std::int64_t m = product.d.rows;
  const std::int64_t n = product.d.columns;
  const double alpha = value_of(machine, product.alpha) * value_of(machine, product.a_scale) *
                       value_of(machine, product.b_scale);
  const double beta = value_of(machine, product.beta);
  const double d_scale = value_of(machine, product.d_scale);
  const MatrixView d(machine, product.d, batch, "the result");
  std::optional<MatrixView> c;
  std::optional<MatrixView> bias;
  if (beta != 0) c.emplace(machine, product.c, batch, "matrix C");
  if (product.bias) bias.emplace(machine, *product.bias, batch, "the bias");
  const std::vector<double> sums =
      alpha == 0 || product.a.columns == 0
          ? std::vector<double>(m * n)
          : multiply({machine, product.a, batch, "matrix A"},
                     {machine, product.b, batch, "matrix B"}, m, n, product.a.columns);
  for (std::int64_t column = 0; column < n; ++column) {
    for (std::int64_t row = 0; row < m; ++row) {
      double value = alpha * sums[column * m + row];
      if (c) value += beta * c->get(row, column);
      if (bias) value += bias->get(row, 0);
      d.set(row, column, d_scale * (product.relu ? std::max(value, 0.0) : value));
    }
  }
}

// What compute() is about to read and write.
void note_operands(Machine& machine, const events::WorkOrder& order, const char* call,
                   const Product& product, std::int64_t batch) {
  const auto note = [&](const Matrix& matrix, const char* role, bool writes = false) {
    const std::uint64_t bytes = element_type(matrix.type).bytes;
    const Matrix m = matrix.transposed_if(matrix.row_step == 1 ? CUBLAS_OP_N : CUBLAS_OP_T);
    const std::uint64_t address = address_of_batch(machine, matrix, batch, role);
    if (matrix.is_list) {
      machine.note_transfer(
          order, {call, address_of(matrix.data) + batch * sizeof address, sizeof address});
    }
    const exec::Region* region = region_holding(machine, address);
    if (region != nullptr &&
        region->at(address, ((m.columns - 1) * m.column_step + m.rows) * bytes) != nullptr) {
      machine.note_transfer(order,
                            {call, address, m.rows * bytes, static_cast<std::uint64_t>(m.columns),
                             m.column_step * bytes, writes});
    }
  };
  if (value_of(machine, product.alpha) != 0 && product.a.columns != 0) {
    note(product.a, "matrix A");
    note(product.b, "matrix B");
  }
  if (value_of(machine, product.beta) != 0) note(product.c, "matrix C");
  if (product.bias) note(*product.bias, "the bias");
  for (const Scalar& scalar :
       {product.alpha, product.beta, product.a_scale, product.b_scale, product.d_scale}) {
    const std::uint64_t address = address_of(scalar.device_pointer);
    if (region_holding(machine, address) == nullptr) continue;
    machine.note_transfer(order, {call, address, element_type(scalar.type).bytes});
  }
  note(product.d, "the result", true);
}

ResultBytes sources_of_result(const Machine& machine, const Product& product, std::int64_t batch) {
  const auto bytes_of = [&](const Matrix& matrix, const char* role) {
    const std::uint64_t size = element_type(matrix.type).bytes;
    return MatrixBytes{address_of_batch(machine, matrix, batch, role),
                       size,
                       static_cast<std::uint64_t>(matrix.rows),
                       static_cast<std::uint64_t>(matrix.columns),
                       matrix.row_step * size,
                       matrix.column_step * size};
  };
  ResultBytes sources{bytes_of(product.d, "the result")};
  if (value_of(machine, product.alpha) != 0 && product.a.columns != 0) {
    sources.same_row.push_back(bytes_of(product.a, "matrix A"));
    sources.same_column.push_back(bytes_of(product.b, "matrix B"));
  }
  if (value_of(machine, product.beta) != 0) {
    sources.same_element.push_back(bytes_of(product.c, "matrix C"));
  }
  if (product.bias) sources.same_row.push_back(bytes_of(*product.bias, "the bias"));
  for (const Scalar& scalar :
       {product.alpha, product.beta, product.a_scale, product.b_scale, product.d_scale}) {
    if (scalar.device_pointer == nullptr) continue;
    sources.whole.push_back({address_of(scalar.device_pointer), element_type(scalar.type).bytes});
  }
  return sources;
}

}  // namespace

Matrix Matrix::transposed_if(cublasOperation_t operation) const {
  if (operation > CUBLAS_OP_C) reject_argument("an operation is none of N, T and C");
  Matrix result = *this;
  if (operation != CUBLAS_OP_N) {
    std::swap(result.rows, result.columns);
    std::swap(result.row_step, result.column_step);
  }
  return result;
}

Scalar Scalar::at(const void* pointer, cudaDataType type, bool on_device) {
  if (pointer == nullptr) reject_argument("a scalar's pointer is null");
  if (on_device) return {0, pointer, type};
  if (is_device_address(address_of(pointer))) {
    reject_argument("a scalar is on the device, and the pointer mode says the host");
  }
  return {element_type(type).load(static_cast<const std::byte*>(pointer))};
}

void submit_product(Device& device, cudaStream_t stream, const Product& product, const char* call) {
  const Matrix& a = product.a;
  const Matrix& d = product.d;
  if (std::min({d.rows, d.columns, a.columns, product.batches}) < 0)
    reject_argument("a size is negative");
  if (a.rows != d.rows || product.b.columns != d.columns || a.columns != product.b.rows ||
      product.c.rows != d.rows || product.c.columns != d.columns) {
    reject_argument("the matrices' sizes do not agree");
  }
  if (d.rows == 0 || d.columns == 0) return;
  submit(device, stream,
         LibraryCall{[product, call](Machine& machine, const events::WorkOrder& order) {
           machine.reporter.add_not_simulated(call);
           for (std::int64_t batch = 0; batch < product.batches; ++batch) {
             note_operands(machine, order, call, product, batch);
             const ResultBytes sources = sources_of_result(machine, product, batch);
             compute(machine, product, batch);
             machine.definedness.on_result(call, sources);
           }
         }});
}

void reject_argument(const char* why) {
  fail(CUDA_ERROR_INVALID_VALUE, check::Kind::invalid_launch, why);
}

const char* status_name(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "CUBLAS_STATUS_SUCCESS";
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "CUBLAS_STATUS_NOT_INITIALIZED";
    case CUBLAS_STATUS_ALLOC_FAILED:
      return "CUBLAS_STATUS_ALLOC_FAILED";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "CUBLAS_STATUS_INVALID_VALUE";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return "CUBLAS_STATUS_EXECUTION_FAILED";
    default:
      return "a status that the stand-in never returns";
  }
}

cublasStatus_t cublas_call(CallBody body, const char* name) {
  switch (enter(name, Needs::context, Setup::implicit, body)) {
    case CUDA_SUCCESS:
      return CUBLAS_STATUS_SUCCESS;
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_NOT_INITIALIZED:
      return CUBLAS_STATUS_NOT_INITIALIZED;
    case CUDA_ERROR_INVALID_VALUE:
      return CUBLAS_STATUS_INVALID_VALUE;
    case CUDA_ERROR_OUT_OF_MEMORY:
      return CUBLAS_STATUS_ALLOC_FAILED;
    case CUDA_ERROR_NOT_SUPPORTED:
      return CUBLAS_STATUS_NOT_SUPPORTED;
    default:
      return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

int unsupported_export(const char* name) {
  enter(name, Needs::nothing, Setup::implicit, [](Device&) { unsupported("this call"); });
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // namespace tilecheck::runtime
