// How much room other lines have taken since a line was last used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tilecheck::traces {

// An LRU stack in coarse layers. A layer counts the lines that were last used while it was on top,
// so a line only has to remember its layer, and depths are good to about one layer.
class ReuseStack {
 public:
  using Layer = std::uint32_t;
  static constexpr Layer none = 0;

  // `layers` is a power of two.
  explicit ReuseStack(std::size_t layers = 1 << 15) : tree_(layers + 1) {}

  // Takes a line that has room for `weight` lines out of its layer, and returns its depth in lines.
  std::uint64_t remove(Layer layer, unsigned weight) {
    if (layer == top_) return (top_lines_ -= weight) / 2;
    const std::int64_t below_and_in = lines_up_to(layer);
    for (Layer i = layer; i < tree_.size(); i += i & -i) tree_[i] -= static_cast<int>(weight);
    const std::int64_t depth = closed_lines_ - below_and_in + top_lines_;
    closed_lines_ -= weight;
    return static_cast<std::uint64_t>(depth);
  }

  Layer push(unsigned weight) {
    if (top_lines_ >= layer_lines) {
      for (Layer i = top_; i < tree_.size(); i += i & -i) tree_[i] += top_lines_;
      closed_lines_ += top_lines_;
      top_lines_ = 0;
      ++top_;
    }
    top_lines_ += weight;
    return top_;
  }

  // Once it is, call halve(), and replace every line's layer by halved(layer).
  [[nodiscard]] bool is_full() const { return top_ + 1 >= tree_.size(); }
  static Layer halved(Layer layer) { return (layer + 1) / 2; }
  // A node of a Fenwick tree at 2i covers just what the halved tree's node at i does.
  void halve() {
    const Layer top = halved(top_);
    for (Layer i = top_; i < tree_.size(); i += i & -i) tree_[i] += top_lines_;
    closed_lines_ += top_lines_;
    const std::size_t half = tree_.size() / 2;
    for (std::size_t i = 1; i <= half; ++i) tree_[i] = tree_[2 * i];
    std::fill(tree_.begin() + static_cast<std::ptrdiff_t>(half) + 1, tree_.end(), 0);
    tree_.back() = closed_lines_;
    top_ = top + 1;
    top_lines_ = 0;
  }

 private:
  static constexpr std::int64_t layer_lines = 1024;

  [[nodiscard]] std::int64_t lines_up_to(Layer layer) const {
    std::int64_t lines = 0;
    for (Layer i = layer; i != 0; i &= i - 1) lines += tree_[i];
    return lines;
  }

  std::vector<std::int64_t> tree_;  // a Fenwick tree of the layers under the top one
  Layer top_ = 1;
  std::int64_t top_lines_ = 0;
  std::int64_t closed_lines_ = 0;
};

}  // namespace tilecheck::traces
