#include "traces/replay/block_order.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>
#include <random>

#include "layouts/raster.h"

namespace tilecheck::traces {
namespace {

// The scratch file never leaves this process, so it holds structs as they lie.
template <class Item>
void put(std::vector<char>& bytes, const std::vector<Item>& items) {
  const std::size_t count = items.size();
  const std::size_t start = bytes.size();
  bytes.resize(start + sizeof count + count * sizeof(Item));
  std::memcpy(&bytes[start], &count, sizeof count);
  if (count != 0) std::memcpy(&bytes[start + sizeof count], items.data(), count * sizeof(Item));
}

template <class Item>
void take(const char*& bytes, std::vector<Item>& items) {
  std::size_t count = 0;
  std::memcpy(&count, bytes, sizeof count);
  items.resize(count);
  if (count != 0) std::memcpy(items.data(), bytes + sizeof count, count * sizeof(Item));
  bytes += sizeof count + count * sizeof(Item);
}

}  // namespace

BlockOrder BlockOrder::parse(std::string_view text) {
  if (text == "recorded") return {Kind::recorded};
  if (text == "reverse") return {Kind::reverse};
  if (text == "columns") return {Kind::columns};
  if (text == "random") return {Kind::random};
  if (constexpr std::string_view prefix = "panel:"; text.starts_with(prefix)) {
    std::uint32_t rows = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + prefix.size(), end, rows).ptr == end && rows != 0) {
      return {Kind::panels, rows};
    }
  }
  throw std::invalid_argument(
      fmt::format("'{}' is not one of recorded, reverse, columns, panel:ROWS, random", text));
}

std::vector<std::uint64_t> BlockOrder::over(const events::Dim3& clusters) const {
  std::vector<std::uint64_t> order(clusters.count());
  std::iota(order.begin(), order.end(), 0);
  if (kind == Kind::reverse) std::ranges::reverse(order);
  if (kind == Kind::random) {
    std::mt19937_64 random;  // std::shuffle differs between libraries
    for (std::size_t left = order.size(); left > 1; --left) {
      std::swap(order[left - 1], order[random() % left]);
    }
  }
  if (kind != Kind::columns && kind != Kind::panels) return order;
  const std::uint64_t plane = std::uint64_t{clusters.x} * clusters.y;
  for (std::uint64_t& place : order) {
    const auto [x, y] =
        layouts::tile_of_block(static_cast<std::int64_t>(place % plane), {clusters.x, clusters.y},
                               kind == Kind::panels ? panel_rows : clusters.y);
    place = place / plane * plane + y * clusters.x + x;
  }
  return order;
}

Reorder::Reorder(BlockOrder order, const std::filesystem::path& scratch, stream::TraceSink& next)
    : Relay(next),
      order_(order),
      scratch_path_(scratch),
      scratch_(scratch, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary) {
  std::filesystem::remove(scratch);
}

void Reorder::begin_launch(const stream::LaunchRecord& launch) {
  shape_ = launch.shape;
  offsets_ = {0};
  scratch_.seekp(0);
  Relay::begin_launch(launch);
}

void Reorder::add_block(stream::BlockStream& stream) {
  plain_.clear();
  put(plain_, std::vector{stream.block});
  put(plain_, stream.patterns);
  put(plain_, stream.scatters);
  put(plain_, stream.runs);
  put(plain_, stream.meetings);
  std::vector<stream::Step> steps;
  for (const stream::WarpStream& warp : stream.warps) {
    steps.clear();
    for (stream::WarpStream::Position at = 0; at != warp.end();) steps.push_back(warp.read(at));
    put(plain_, steps);
  }
  packed_.resize(ZSTD_compressBound(plain_.size()));
  const std::size_t bytes =
      ZSTD_compress(packed_.data(), packed_.size(), plain_.data(), plain_.size(), 1);
  if (ZSTD_isError(bytes) != 0) throw std::bad_alloc();
  if (!scratch_.write(packed_.data(), static_cast<std::streamsize>(bytes)).flush()) {
    throw std::runtime_error(
        fmt::format("cannot write {}; is its disk full?", scratch_path_.string()));
  }
  offsets_.push_back(offsets_.back() + bytes);
}

void Reorder::load(std::uint64_t ordinal, stream::BlockStream& stream) {
  packed_.resize(offsets_[ordinal + 1] - offsets_[ordinal]);
  scratch_.seekg(static_cast<std::streamoff>(offsets_[ordinal]));
  if (!scratch_.read(packed_.data(), static_cast<std::streamsize>(packed_.size()))) {
    throw std::runtime_error("cannot read " + scratch_path_.string());
  }
  plain_.resize(ZSTD_getFrameContentSize(packed_.data(), packed_.size()));
  ZSTD_decompress(plain_.data(), plain_.size(), packed_.data(), packed_.size());

  const char* next = plain_.data();
  std::vector<events::BlockId> id;
  take(next, id);
  stream.block = id.front();
  take(next, stream.patterns);
  take(next, stream.scatters);
  take(next, stream.runs);
  take(next, stream.meetings);
  stream.warps.clear();
  for (std::vector<stream::Step> steps; next != plain_.data() + plain_.size();) {
    take(next, steps);
    stream::WarpStream& warp = stream.warps.emplace_back();
    for (const stream::Step& step : steps) warp.push(step);
  }
}

void Reorder::end_launch(stream::LaunchEnd end) {
  const events::Dim3& size = shape_.cluster;
  stream::BlockStream stream;
  std::uint64_t ordinal = 0;
  const auto send = [&](std::uint64_t recorded) {
    load(recorded, stream);
    stream.block.ordinal = ordinal++;
    Relay::add_block(stream);
  };
  if (end == stream::LaunchEnd::complete) {
    const events::Dim3& grid = shape_.grid;
    for (const auto cluster : order_.over({grid.x / size.x, grid.y / size.y, grid.z / size.z})) {
      for (std::uint64_t rank = 0; rank < size.count(); ++rank) send(cluster * size.count() + rank);
    }
  } else {
    while (ordinal + 1 < offsets_.size()) send(ordinal);
  }
  Relay::end_launch(end);
}

}  // namespace tilecheck::traces
