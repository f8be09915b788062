// What a description of a kernel draws its inputs from. Part of <tilecheck/properties.h>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "tensor.h"

namespace tilecheck::properties {

// Both ends are included. Half of the draws are edges: the ends, 0, 1, and a whole number of tiles
// less one, exact and plus one.
struct Sizes {
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::int64_t tile = 32;
  std::int64_t multiple = 1;  // of which every size is one
};

// Rows of different lengths, laid end to end.
struct Ragged {
  Tensor offsets;  // row i is from offsets(i) up to offsets(i + 1)
  Size total;      // the extent of the tensors that hold the rows
};

struct Scene;

// Everything that is drawn has a name, of letters, digits and _, by which it is printed, shrunk and
// saved. A description runs several times for one case, and must draw from nothing else.
class Case {
 public:
  explicit Case(Scene& scene) : scene_(scene) {}

  Size size(const std::string& name, Sizes sizes);
  // The size whose entries, such as tokens, are independent of each other. A case has at most one.
  Size batch(const std::string& name, Sizes sizes);
  // Now and then so many that rows of `row_elements` pass 2^31 or 2^32 elements. It is the first
  // axis of a tensor that is `gathered_by` a routing table, and only the rows in use cost memory.
  Size sparse_rows(const std::string& name, Sizes sizes, std::int64_t row_elements);

  // These shrink toward `min`, false, and the first option.
  std::int64_t number(const std::string& name, std::int64_t min, std::int64_t max);
  bool flag(const std::string& name, int percent = 50);
  template <class Option>
  Option pick(const std::string& name, std::initializer_list<Option> options) {
    const Option& option = options.begin()[pick_index(name, options.size())];
    if constexpr (std::is_same_v<Option, Type>) {
      label(name, to_string(option));
    } else if constexpr (std::is_convertible_v<Option, std::string>) {
      label(name, option);
    } else if constexpr (std::is_enum_v<Option>) {
      label(name, std::to_string(static_cast<std::int64_t>(option)));
    } else if constexpr (std::is_arithmetic_v<Option>) {
      label(name, std::to_string(option));
    }
    return option;
  }
  // How a failure shows what was drawn under that name.
  void label(const std::string& name, const std::string& text);
  // Draws another case if this is false. `rule` is shown if too few cases pass.
  void assume(bool condition, const std::string& rule);

  Tensor input(const std::string& name, Type type, const Shape& shape,
               const TensorOptions& options = {});
  Tensor output(const std::string& name, Type type, const Shape& shape,
                const TensorOptions& options = {});
  Tensor in_out(const std::string& name, Type type, const Shape& shape,
                const TensorOptions& options = {});
  // An input whose elements are sentinels, or numbers of rows from 0 to `rows` - 1.
  Tensor routing(const std::string& name, const Shape& shape, std::int64_t rows,
                 const RoutingOptions& options = {});
  // An input of `rows` + 1 ascending offsets from 0, as CSR matrices and packed sequences have.
  Ragged ragged(const std::string& name, Size rows, Sizes lengths, Type type = Type::i32);
  // Scratch memory with no initial value. Its shape is {bytes}.
  Tensor workspace(const std::string& name, std::size_t bytes);

  // Starts the kernels, on any stream. An exception is a failure.
  std::function<void()> launch;
  // Sets the outputs to what they should be. It finds them as zeros, or an `in_out` as it was.
  std::function<void()> reference;
  // A property of your own: it sees the outputs that the launch gave.
  std::function<bool()> verify;

 private:
  std::size_t pick_index(const std::string& name, std::size_t count);

  Scene& scene_;
};

using Description = std::function<void(Case&)>;

}  // namespace tilecheck::properties
