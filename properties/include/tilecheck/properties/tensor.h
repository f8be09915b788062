// The tensors of a test case. Part of <tilecheck/properties.h>.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tilecheck::properties {

enum class Type : std::uint8_t {
  f16,
  bf16,
  f32,
  f64,
  e4m3,
  e5m2,
  i8,
  u8,
  i16,
  i32,
  u32,
  i64,
  u16,
  u64
};

std::size_t size_of(Type type);
std::string to_string(Type type);

// A number that remembers where it was drawn. A tensor's contents follow its sizes, so that a case
// keeps its values while it loses rows at either end.
struct Size {
  template <std::integral Integer>
  Size(Integer number) : value(static_cast<std::int64_t>(number)) {}
  operator std::int64_t() const { return value; }

  std::int64_t value;
  std::int64_t dropped = 0;  // entries that were cut from the front
  bool is_batch = false;
};

using Shape = std::vector<Size>;

struct Storage;

// A handle, for lambdas to copy. It has a copy in host memory, which is row-major with no gaps, and
// one on the device. An empty handle stands for an optional tensor that is absent.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}
  explicit operator bool() const { return storage_ != nullptr; }

  [[nodiscard]] Type type() const;
  [[nodiscard]] const std::vector<std::int64_t>& shape() const;

  // These are the host's in `reference` and `verify`, and the device's anywhere else, so one
  // function can build the arguments of both. The data of an absent tensor is null.
  template <class Element = void>
  [[nodiscard]] Element* data() const {
    return static_cast<Element*>(address());
  }
  [[nodiscard]] const std::vector<std::int64_t>& strides() const;  // in elements
  [[nodiscard]] std::int64_t stride(std::size_t axis = 0) const { return strides().at(axis); }

  // One element of the host's copy. Setting rounds to nearest even; FP8 saturates.
  template <class... Index>
  double operator()(Index... index) const {
    return get({static_cast<std::int64_t>(index)...});
  }
  [[nodiscard]] double get(std::initializer_list<std::int64_t> index) const;
  void set(std::initializer_list<std::int64_t> index, double value) const;

  [[nodiscard]] Storage& storage() const;  // for the library

 private:
  [[nodiscard]] void* address() const;

  std::shared_ptr<Storage> storage_;
};

// An output passes if each element meets `ulps`, or `rtol` and `atol`; or if the whole meets
// `calc_diff`. With none of them, it must be equal byte for byte.
struct Tolerance {
  std::optional<std::uint64_t> ulps{};  // 0 lets NaNs differ in payload, and zeros in sign
  double rtol = 0;                      // |actual - expected| <= atol + rtol * |expected|
  double atol = 0;
  double calc_diff = 0;  // 1 - 2 sum(xy) / sum(x^2 + y^2)
};

// Whole numbers; or uniform ones; or pairs that cancel, among signed zeros and subnormals.
struct Values {
  double low = -4;
  double high = 4;
  bool non_finite = false;  // NaNs, infinities and the largest numbers too; or any bits at all
};

enum class Strides : std::uint8_t {
  contiguous,
  padded_rows,  // the last axis is contiguous, and may be followed by padding
  any,          // any axis may be padded or stepped over, and their order reversed
};

// What the kernel promises to cope with, and to do. The defaults ask the least of it.
struct TensorOptions {
  Strides strides = Strides::contiguous;
  // The pointer and padded rows are only aligned to so many bytes. With 0, the pointer is aligned
  // as cudaMalloc's are, and rows to their elements.
  std::size_t alignment = 0;
  // Extents that are allocated beyond the logical ones. The rest is padding.
  std::vector<std::int64_t> physical{};
  // Now and then the first axis has a stride that takes offsets past 2^31 or 2^32 elements.
  bool far_rows = false;

  Values values{};
  // A routing table. Only the entries of the first axis that it names are in use.
  Tensor gathered_by{};
  // A routing table of the same shape. Elements at its sentinels are not in use.
  Tensor masked_by{};

  Tolerance tolerance{};
  // Where the segments of the first axis begin and end, as 0, 3, 7: within each, its entries may
  // come in any order. It may read the inputs.
  std::function<std::vector<std::int64_t>()> unordered_within{};

  // The most bytes that kernels may ask for, before any cache.
  std::optional<std::int64_t> read_budget{};
  std::optional<std::int64_t> write_budget{};
};

enum class Repeats : std::uint8_t { anywhere, not_in_a_row, never };

struct RoutingOptions {
  // What a slot that names no row may hold. The table has none of them, some, whole rows or all.
  std::vector<std::int64_t> sentinels{-1};
  Repeats repeats = Repeats::anywhere;
  Type type = Type::i32;
};

}  // namespace tilecheck::properties
