#include "sim/stream/block_codec.h"

#include <algorithm>
#include <utility>

namespace tilecheck::stream {
namespace {

using events::Completion;
using Kind = Step::Kind;

constexpr std::uint32_t widest_lane_bytes = 32;
constexpr std::uint64_t most_bulk_bytes = 1 << 28;
constexpr std::uint32_t most_bulk_rows = 1 << 16;
constexpr unsigned kind_bits = WarpStream::kind_bits;

// A pattern's small fields share one number, the first in its lowest bits.
template <class Visit>
void for_each_small_field(auto& pattern, Visit visit) {
  auto& mode = pattern.mode;
  visit(pattern.space, 3, events::Space::local);
  visit(mode.kind, 3, events::AccessKind::prefetch);
  visit(mode.cache, 4, events::CacheOperator::nc);
  visit(mode.scope, 2, events::Scope::system);
  visit(mode.order, 3, events::Order::acquire_release);
  visit(mode.asynchronous, 1, true);
  visit(mode.completion, 3, Completion::mbarrier);
  visit(mode.l1_eviction, 3, events::Eviction::no_allocate);
  visit(mode.l2_eviction, 3, events::Eviction::no_allocate);
  visit(mode.rounds, 1, true);
  visit(pattern.is_remote, 1, true);
  visit(mode.l2_prefetch_bytes, 9, std::uint16_t{256});
}

bool names_meeting(Kind kind) {
  return kind == Kind::arrival_and_wait || (kind >= Kind::arrival && kind <= Kind::wait);
}

std::uint64_t difference(std::uint32_t value, std::uint32_t before) {
  return zigzag(static_cast<std::int32_t>(value - before));
}

}  // namespace

void BlockCodec::begin_launch(const LaunchRecord& launch) {
  launch_ = launch;
  blocks_ = 0;
  last_index_ = {0, 0, 0};
  last_origins_.assign(launch.kernel->sites.size(), 0);
  references_.clear();
}

void BlockCodec::write(const BlockStream& block, Writer& out) {
  const events::Dim3& index = block.block.index;
  out.number(difference(index.x, last_index_.x));
  out.number(difference(index.y, last_index_.y));
  out.number(difference(index.z, last_index_.z));
  last_index_ = index;
  out.list(block.patterns, [&](const Pattern& pattern) { write_pattern(pattern, block, out); });
  std::uint32_t index_of_run = 0;
  std::uint32_t last_pattern = 0;
  out.list(block.runs, [&](const Run& run) {
    out.number(run.before != Run::none ? index_of_run - run.before : 0);
    out.number(difference(run.pattern, std::exchange(last_pattern, run.pattern)));
    ++index_of_run;
  });
  out.list(block.meetings, [&](std::uint32_t arrivals) { out.number(arrivals); });
  last_offsets_.assign(block.patterns.size(), 0);
  for (const WarpStream& steps : block.warps) write_steps(steps, out);
}

void BlockCodec::write_pattern(const Pattern& pattern, const BlockStream& block, Writer& out) {
  const bool scattered = pattern.scatter != Pattern::strided;
  std::uint64_t fields = scattered ? 1 : 0;
  unsigned shift = 1;
  for_each_small_field(pattern, [&](auto value, unsigned bits, auto /*most*/) {
    fields |= static_cast<std::uint64_t>(value) << shift;
    shift += bits;
  });
  std::byte* to = out.room((7 + events::warp_size) * longest_number);
  to = put_number(to, pattern.site);
  to = put_number(to, fields);
  to = put_number(to, ~pattern.lanes);
  to = put_number(to, pattern.rows);
  to = put_number(to, pattern.bytes);
  to = put_number(to, zigzag(pattern.origin - last_origins_[pattern.site]));
  last_origins_[pattern.site] = pattern.origin;
  if (scattered) {
    std::uint64_t before = 0;
    for (const std::uint64_t offset : block.scatters[pattern.scatter]) {
      to = put_number(to, zigzag(offset - before));
      before = offset;
    }
  } else {
    to = put_number(to, zigzag(pattern.stride));
  }
  out.commit(to);
}

void BlockCodec::write_steps(const WarpStream& steps, Writer& out) {
  constexpr std::size_t longest_word = 6;  // with a step's kind, and a sign
  const std::span<const std::uint32_t> words = steps.words();
  std::byte* to = put_number(out.room(longest_number + words.size() * longest_word), words.size());
  std::uint32_t* const last_offsets = last_offsets_.data();
  std::uint32_t last_meeting = 0;
  for (const std::uint32_t* next = words.data(); next != words.data() + words.size();) {
    const Step step = WarpStream::unpack(next);
    std::uint64_t index = step.index;
    std::uint64_t operand = static_cast<std::uint32_t>(step.operand);
    if (step.kind == Kind::access) {
      operand = difference(step.operand, std::exchange(last_offsets[step.index], step.operand));
    } else if (names_meeting(step.kind)) {
      index = difference(step.index, std::exchange(last_meeting, step.index));
    }
    to = put_number(to, index << kind_bits | static_cast<unsigned>(step.kind));
    if (step.has_operand()) to = put_number(to, operand);
  }
  out.commit(to);
}

void BlockCodec::read(Reader& in, BlockStream& block) {
  const events::Dim3& grid = launch_.shape.grid;
  last_index_.x += unzigzag(in.number());
  last_index_.y += unzigzag(in.number());
  last_index_.z += unzigzag(in.number());
  require(blocks_ < grid.count() && last_index_.x < grid.x && last_index_.y < grid.y &&
              last_index_.z < grid.z,
          "a block lies outside its grid");
  rank_ = static_cast<std::uint32_t>(blocks_ % launch_.shape.cluster.count());
  block.block = {last_index_, blocks_++};

  block.patterns.clear();
  block.scatters.clear();
  for (std::size_t left = in.count(); left != 0; --left) read_pattern(in, block);
  read_runs(in, block);
  in.list(block.meetings, [&](std::uint32_t& arrivals) { in.field(arrivals); });
  last_offsets_.assign(block.patterns.size(), 0);
  block.warps.resize(launch_.warps_per_block());
  for (WarpStream& steps : block.warps) read_steps(in, block, steps);
}

[[gnu::flatten]] void BlockCodec::read_pattern(Reader& in, BlockStream& block) {
  Pattern& pattern = block.patterns.emplace_back();
  in.field(pattern.site);
  require(pattern.site < last_origins_.size(), "an access names no instruction");
  std::uint64_t fields = in.number();
  const bool scattered = (fields & 1) != 0;
  fields >>= 1;
  for_each_small_field(pattern, [&]<class Field>(Field& value, unsigned bits, Field most) {
    const std::uint64_t read = fields % (1U << bits);
    require(read <= static_cast<std::uint64_t>(most), "an access has an unknown mode");
    value = static_cast<Field>(read);
    fields >>= bits;
  });
  require(fields == 0, "an access has an unknown mode");
  in.field(pattern.lanes);
  pattern.lanes = ~pattern.lanes;
  in.field(pattern.rows, most_bulk_rows);
  in.field(pattern.bytes);
  require(
      pattern.is_bulk()
          ? !scattered && std::uint64_t{pattern.rows} * pattern.bytes <= most_bulk_bytes
          : pattern.bytes != 0 &&
                pattern.bytes <= (pattern.is_on_chip() ? widest_lane_bytes : 8 * widest_lane_bytes),
      "an access has an impossible size");
  pattern.origin = last_origins_[pattern.site] += unzigzag(in.number());
  if (scattered) {
    pattern.scatter = static_cast<std::uint32_t>(block.scatters.size());
    std::uint64_t offset = 0;
    for (std::uint64_t& lane : block.scatters.emplace_back()) {
      lane = offset += unzigzag(in.number());
    }
  } else {
    pattern.stride = static_cast<std::int64_t>(unzigzag(in.number()));
  }
}

void BlockCodec::read_runs(Reader& in, BlockStream& block) {
  std::uint32_t pattern = 0;
  in.list(block.runs, [&](Run& run) {
    const std::size_t index = block.runs.size() - 1;
    const std::uint64_t distance = in.number();
    run.pattern = pattern += unzigzag(in.number());
    require(distance <= index && pattern < block.patterns.size() &&
                block.patterns[pattern].is_on_chip(),
            "a run names no such access");
    if (distance != 0) run.before = static_cast<std::uint32_t>(index - distance);
  });
}

[[gnu::flatten]] void BlockCodec::read_steps(Reader& source, const BlockStream& block,
                                             WarpStream& steps) {
  Reader in = source;  // in the host's registers
  const std::span<std::uint32_t> words = steps.replace_words(in.count());
  const std::span<const Pattern> patterns = block.patterns;
  const std::size_t stretches = launch_.kernel->code.stretches.size();
  std::uint32_t last_meeting = 0;
  for (auto to = words.begin(); to != words.end();) {
    const std::uint64_t head = in.number();
    const auto kind = static_cast<Kind>(head % (1U << kind_bits));
    std::uint64_t index = head >> kind_bits;
    std::uint32_t operand = 0;
    if (kind == Kind::access) {
      require(index < patterns.size() && !patterns[index].is_on_chip(),
              "a step names no such access");
      operand = last_offsets_[index] += unzigzag(in.number());
    } else if (kind == Kind::stretch) {
      require(index < stretches, "a step names no code");
    } else if (kind == Kind::on_chip_access) {
      require(index < block.runs.size(), "a step names no such access");
    } else {
      if (names_meeting(kind)) index = last_meeting += unzigzag(index);
      if (Step{kind}.has_operand()) in.field(operand, std::uint32_t{INT32_MAX});
      check_step({kind, static_cast<std::uint32_t>(index), static_cast<std::int32_t>(operand)});
    }
    require(index < WarpStream::index_limit, "a step's index is out of range");
    *to++ = WarpStream::first_word(kind, static_cast<std::uint32_t>(index));
    if (Step{kind}.has_operand()) {
      require(to != words.end(), "a warp has more steps than it says");
      *to++ = operand;
    }
  }
  source = in;
}

[[gnu::noinline]] void BlockCodec::check_step(const Step& step) {
  switch (step.kind) {
    case Kind::commit:
    case Kind::group_wait:
      return require(step.index <= static_cast<unsigned>(Completion::mbarrier),
                     "a step names no queue");
    case Kind::fence:
      return require(step.index <= static_cast<unsigned>(events::Scope::system),
                     "a fence has no scope");
    case Kind::flag_write:
    case Kind::flag_wait:
      return require(step.index < most_flags, "a step names no flag");
    default:
      require(names_meeting(step.kind), "a step is of an unknown kind");
      const auto rank = step.has_operand() ? static_cast<std::uint32_t>(step.operand) : rank_;
      references_.push_back({rank, step.index, step.arrives()});
  }
}

void BlockCodec::check_cluster(std::span<const BlockStream> cluster) {
  std::size_t checked = 0;
  for (std::uint32_t rank = 0; rank < cluster.size(); ++rank) {
    arrivals_.assign(cluster[rank].meetings.size(), 0);
    for (const Reference& reference : references_) {
      if (reference.rank != rank) continue;
      require(reference.meeting < arrivals_.size(), "a step names no meeting");
      arrivals_[reference.meeting] += reference.arrives ? 1 : 0;
      ++checked;
    }
    require(arrivals_ == cluster[rank].meetings, "a meeting's arrivals do not add up");
  }
  require(checked == references_.size(), "a step names a block outside its cluster");
  references_.clear();
}

}  // namespace tilecheck::stream
