#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "sim/stream/channel.h"
#include "sim/stream/codec.h"
#include "sim/stream/launch_recorder.h"

namespace tilecheck::stream {
namespace {

using events::Access;
using events::Space;
using events::SyncKind;
using Kind = Step::Kind;
using Steps = std::vector<Step>;
using Bytes = std::vector<std::byte>;

constexpr std::uint32_t plain_stretch = 0;
constexpr std::uint32_t spinning_stretch = 1;
constexpr std::uint32_t in_peer = 1 << 24;

// Four blocks of two warps, in clusters of two.
LaunchRecord sample_launch() {
  const events::Stage stage{.instructions = {3, 1}, .chain = {2}, .needed_slots = 5};
  const KernelRecord kernel{
      .name = "kernel",
      .sites = {{"ld.global.f32", 7, {{"kernel.cu", 12, 3}}}},
      .code = {.stretches = {{.stages = {stage}, .operations = {.fp32 = 6}, .unrolled = 4},
                             {.stages = {stage}, .operations = {}, .spins = true}},
               .sites = {{}},
               .polls_memory = true}};
  return {.kernel = std::make_shared<KernelRecord>(kernel),
          .shape = {.grid = {4}, .block = {33}, .cluster = {2}},
          .number = 3,
          .carve_out_percent = 0,
          .window = {.base = 1 << 20, .bytes = 4096, .hit_ratio = 0.25F}};
}

class Recording : public testing::Test {
 protected:
  Recording() {
    recorder_.begin({}, launch_, flags_);
    peer_.begin({}, launch_, flags_);
    const std::vector cluster{&recorder_, &peer_};
    recorder_.join(cluster);
    peer_.join(cluster);
  }

  std::vector<Step> steps(unsigned warp = 0) {
    const WarpStream& stream = recorder_.stream().warps[warp];
    std::vector<Step> all;
    for (WarpStream::Position at = 0; at != stream.end();) all.push_back(stream.read(at));
    return all;
  }

  std::uint64_t address(const Step& step, unsigned lane) {
    const Pattern& pattern = recorder_.stream().patterns[step.index];
    return pattern.origin + step.operand +
           (pattern.scatter == Pattern::strided
                ? lane * pattern.stride
                : recorder_.stream().scatters[pattern.scatter][lane]);
  }

  LaunchRecord launch_ = sample_launch();
  FlagTable flags_;
  BlockRecorder recorder_;
  BlockRecorder peer_;
  Access access_{.lanes = events::all_lanes, .mode = {}, .bytes = 4, .stride = 4};
};

TEST_F(Recording, ALoopSharesOnePatternAcrossWarps) {
  for (unsigned i = 0; i < 100; ++i) {
    access_.warp = i % 2;
    access_.base = (std::uint64_t{1} << 48) - 4096 * i;
    recorder_.on_access(access_);
  }
  EXPECT_EQ(recorder_.stream().patterns.size(), 1U);
  ASSERT_EQ(steps(1).size(), 50U);
  EXPECT_EQ(address(steps(1).back(), 31), access_.address(31));
}

TEST_F(Recording, AddressesFarApartSurvive) {
  const std::vector<std::uint64_t> bases{1ULL << 48, (1ULL << 48) + (1ULL << 31), 5ULL << 50, 64};
  for (const std::uint64_t base : bases) {
    access_.base = base;
    recorder_.on_access(access_);
  }
  for (unsigned i = 0; i < bases.size(); ++i) EXPECT_EQ(address(steps().at(i), 0), bases[i]);
}

TEST_F(Recording, ScattersAreSharedOnlyWhenEveryActiveLaneAgrees) {
  Scatter addresses{};
  for (unsigned lane = 0; lane < 32; ++lane) addresses[lane] = 8192 + (lane ^ 5) * 64;
  access_.scattered = addresses.data();
  access_.lanes = ~1U;
  recorder_.on_access(access_);
  for (std::uint64_t& lane_address : addresses) lane_address += 4;
  addresses[0] = 0xBAD;
  recorder_.on_access(access_);
  EXPECT_EQ(recorder_.stream().scatters.size(), 1U);
  addresses[13] = 4;
  recorder_.on_access(access_);
  for (unsigned lane = 1; lane < 32; ++lane) EXPECT_EQ(address(steps()[2], lane), addresses[lane]);
}

TEST_F(Recording, SharedAccessesKeepOnlyTheirAlignment) {
  access_.space = Space::shared;
  for (const std::uint64_t base : {1024, 2048, 1026}) {
    access_.base = base;
    recorder_.on_access(access_);
  }
  EXPECT_EQ(steps(), (Steps{{Kind::on_chip_access, 2}}));
  EXPECT_EQ(recorder_.stream().runs,
            (std::vector<stream::Run>{{stream::Run::none, 0}, {0, 0}, {1, 1}}));
  EXPECT_EQ(recorder_.stream().patterns.at(1).origin, 2U);
}

TEST_F(Recording, TurnsAndWarpsShareTheirRuns) {
  std::array<BlockRecorder*, 1> alone{&recorder_};
  recorder_.join(alone);
  access_.space = Space::shared;
  for (unsigned turn = 0; turn < 6; ++turn) {
    recorder_.on_stretch(access_.warp = turn % 2, plain_stretch);
    for (access_.site = 0; access_.site < 3; ++access_.site) {
      access_.stride = turn == 4 && access_.site == 1 ? 8 : 4;
      recorder_.on_access(access_);
    }
  }
  const Step enters{Kind::stretch, plain_stretch};
  const Step usual{Kind::on_chip_access, 2};
  EXPECT_EQ(steps(0), (Steps{enters, usual, enters, usual, enters, {Kind::on_chip_access, 4}}));
  EXPECT_EQ(steps(1), (Steps{enters, usual, enters, usual, enters, usual}));
}

TEST_F(Recording, OnlyTheLastPollStaysAndItNamesTheWritesThatEndedIt) {
  Access flag{.lanes = 1, .mode = {.order = events::Order::acquire}, .bytes = 4, .base = 4096};
  Access signal = flag;
  signal.mode.kind = events::AccessKind::reduction;
  for (unsigned turn = 0; turn < 5; ++turn) {
    recorder_.on_stretch(0, spinning_stretch);
    recorder_.on_access(flag);
    if (turn < 2) peer_.on_access(signal);
  }
  for (unsigned turn = 0; turn < 2; ++turn) recorder_.on_stretch(0, plain_stretch);
  const std::uint32_t pattern = steps().at(1).index;
  EXPECT_EQ(steps(), (Steps{{Kind::stretch, spinning_stretch},
                            {Kind::access, pattern},
                            {Kind::flag_wait, 0, 2},
                            {Kind::stretch, plain_stretch},
                            {Kind::stretch, plain_stretch}}));
}

TEST_F(Recording, AnMbarriersPhaseBelongsToItsOwnerAndCountsCopies) {
  const auto sync = [](SyncKind kind) {
    return events::Sync{.kind = kind, .barrier = in_peer + 8};
  };
  recorder_.on_sync(sync(SyncKind::mbarrier_wait));  // the phase before the first
  for (unsigned phase = 0; phase < 2; ++phase) {
    peer_.on_sync(sync(SyncKind::mbarrier_arrival));
    recorder_.on_bulk_access(
        {.warp = 1,
         .space = Space::shared,
         .mode = {.kind = events::AccessKind::store, .completion = events::Completion::mbarrier},
         .base = in_peer + 1024,
         .row_bytes = 64,
         .barrier = in_peer + 8});
    recorder_.on_sync(sync(SyncKind::mbarrier_completion));
  }
  recorder_.on_sync(sync(SyncKind::mbarrier_wait));
  EXPECT_EQ(peer_.stream().meetings, (std::vector<std::uint32_t>{2, 2}));
  EXPECT_EQ(steps(), (Steps{{Kind::wait, 1, 1}}));
  EXPECT_EQ(steps(1).back(), (Step{Kind::delivery, 1, 1}));
  EXPECT_TRUE(recorder_.stream().patterns.at(0).is_remote);
}

TEST_F(Recording, EachUseOfABarrierIsItsOwnMeeting) {
  recorder_.on_barrier_arrival(0, 0, 3, false);
  recorder_.on_barrier_arrival(0, 1, 3, true);
  recorder_.on_barrier_completion(3);
  recorder_.on_barrier_arrival(0, 0, 3, true);
  EXPECT_EQ(recorder_.stream().meetings, (std::vector<std::uint32_t>{2, 1}));
  EXPECT_EQ(steps(), (std::vector<Step>{{.kind = Step::Kind::arrival, .index = 0},
                                        {.kind = Step::Kind::arrival_and_wait, .index = 1}}));
}

struct Collector final : TraceSink {
  void on_process(const Process& process) override { processes.push_back(process); }
  void on_host_event(const HostEvent& event) override { events.push_back(event); }
  void begin_launch(const LaunchRecord& launch) override { launches.push_back(launch); }
  void add_block(BlockStream& stream) override { blocks.push_back(std::exchange(stream, {})); }
  void end_launch(LaunchEnd end) override { ends.push_back(end); }

  std::vector<Process> processes;
  std::vector<HostEvent> events;
  std::vector<LaunchRecord> launches;
  std::vector<BlockStream> blocks;
  std::vector<LaunchEnd> ends;
};

TEST(LaunchRecorder, PassesBlocksOnInOrderAsSoonAsItCan) {
  Collector sink;
  LaunchRecorder recorder(sink);
  recorder.open(sample_launch());
  for (const std::uint64_t ordinal : {0, 1, 2}) recorder.begin_block({.ordinal = ordinal});
  recorder.end_block({.ordinal = 1}, nullptr);
  EXPECT_TRUE(sink.blocks.empty());
  recorder.end_block({.ordinal = 0}, nullptr);
  EXPECT_EQ(sink.blocks.size(), 2U);
  recorder.begin_block({.ordinal = 3});
  for (const std::uint64_t ordinal : {3, 2}) recorder.end_block({.ordinal = ordinal}, nullptr);
  for (unsigned i = 0; i < 4; ++i) EXPECT_EQ(sink.blocks.at(i).block.ordinal, i);
}

// A launch with steps of most kinds, in which `blocks` run.
void play(TraceSink& sink, std::uint32_t blocks = 4) {
  sink.on_host_event({HostEvent::Kind::tensor, 1ULL << 48, 1000, "weights"});
  LaunchRecorder recorder(sink);
  recorder.open(sample_launch());
  recorder.begin_launch({}, {});
  std::vector<events::BlockObserver*> observers;
  for (std::uint32_t x = 0; x < blocks; ++x) {
    observers.push_back(recorder.begin_block({{x, 0, 0}, x}));
  }
  for (std::uint32_t x = 0; x < blocks; ++x) {
    events::BlockObserver& block = *observers[x];
    Scatter addresses;
    for (unsigned lane = 0; lane < 32; ++lane) addresses[lane] = (1ULL << 48) + (lane ^ x) * 520;
    block.on_stretch(0, plain_stretch);
    block.on_access({.lanes = 0xFF0, .mode = {}, .bytes = 8, .scattered = addresses.data()});
    for (const std::uint64_t base : {9000, 100, 5000}) {
      block.on_access({.warp = 1, .lanes = 3, .mode = {}, .bytes = 4, .base = base, .stride = -4});
    }
    block.on_access({.lanes = 1, .space = Space::shared, .mode = {}, .bytes = 4, .base = 1028});
    block.on_barrier_arrival(0, 1, 0, true);
    block.on_sync({.kind = SyncKind::cluster_arrival});
    block.on_sync(
        {.kind = SyncKind::group_wait, .queue = events::Completion::copy_group, .groups = 2});
  }
  for (std::uint32_t x = 0; x < blocks; ++x) recorder.end_block({.ordinal = x}, nullptr);
  if (blocks == 4) recorder.close(LaunchEnd::complete);
}

Bytes encoded_sample() {
  Bytes bytes;
  Encoder encoder([&](auto more) { bytes.insert(bytes.end(), more.begin(), more.end()); });
  encoder.on_process({7, "program"});
  play(encoder);
  return bytes;
}

TEST(Codec, GivesBackWhatItWasGivenHoweverTheBytesAreCut) {
  Collector sent;
  play(sent);
  Collector received;
  Decoder decoder(received);
  for (const std::byte& byte : encoded_sample()) decoder.feed({&byte, 1});
  decoder.finish();
  EXPECT_EQ(received.processes, (std::vector<Process>{{7, "program"}}));
  EXPECT_EQ(received.events, sent.events);
  const LaunchRecord& launch = received.launches.at(0);
  EXPECT_EQ(launch.kernel->code, sent.launches[0].kernel->code);
  EXPECT_EQ(launch.kernel->sites.at(0).lines.at(0).file, "kernel.cu");
  EXPECT_EQ(launch.window, sent.launches[0].window);
  EXPECT_EQ(launch.carve_out_percent, 0U);
  ASSERT_EQ(received.blocks.size(), 4U);
  for (unsigned i = 0; i < 4; ++i) {
    EXPECT_EQ(received.blocks[i].block.index, sent.blocks[i].block.index);
    EXPECT_EQ(received.blocks[i].patterns, sent.blocks[i].patterns);
    EXPECT_EQ(received.blocks[i].scatters, sent.blocks[i].scatters);
    EXPECT_EQ(received.blocks[i].runs, sent.blocks[i].runs);
    EXPECT_EQ(received.blocks[i].meetings, sent.blocks[i].meetings);
    EXPECT_EQ(received.blocks[i].warps, sent.blocks[i].warps);
  }
}

TEST(Codec, ACutTraceIsRefused) {
  const Bytes bytes = encoded_sample();
  for (const std::size_t missing : {1, 3, 40}) {  // the last record takes three bytes
    Collector sink;
    Decoder decoder(sink);
    decoder.feed(std::span(bytes).first(bytes.size() - missing));
    EXPECT_THROW(decoder.finish(), TraceError);
    decoder.abandon();
    EXPECT_EQ(sink.ends, std::vector{LaunchEnd::stopped});
  }
}

TEST(Codec, NoDamageLetsAnIndexPastItsTable) {
  const Bytes whole = encoded_sample();
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < 8 * whole.size(); bit += 3) {
    Bytes bytes = whole;
    bytes[bit / 8] ^= std::byte{1} << bit % 8;
    Collector sink;
    try {
      Decoder(sink).feed(bytes);
    } catch (const TraceError&) {
      ++refused;
    }
    for (const BlockStream& block : sink.blocks) {
      for (const Pattern& pattern : block.patterns) ASSERT_EQ(pattern.site, 0U);
      for (const WarpStream& warp : block.warps) {
        for (WarpStream::Position at = 0; at != warp.end();) {
          const Step step = warp.read(at);
          const std::uint32_t pattern =
              step.kind == Kind::on_chip_access ? block.runs.at(step.index).pattern : step.index;
          ASSERT_LT(step.is_access() ? pattern : 0,
                    std::max<std::size_t>(block.patterns.size(), 1));
          ASSERT_LT(step.arrives() || step.kind == Kind::stretch ? step.index : 0, 2U);
        }
      }
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

TEST(Channel, KeepsProcessesApartAndSurvivesOneThatDiesInALaunch) {
  // Longer than a socket's own path may be.
  const std::string folder = testing::TempDir() + std::string(120, 'f') + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  Collector sink;
  Receiver receiver(folder, sink);
  Sender sender(folder);
  play(sender);
  const pid_t child = fork();
  if (child == 0) {
    play(sender, 2);
    BlockStream large;  // so that it is sent at once
    large.warps.resize(2);
    for (unsigned i = 0; i < 100'000; ++i) large.warps[0].push({Kind::stretch, plain_stretch});
    sender.add_block(large);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  play(sender);
  receiver.finish();
  std::filesystem::remove_all(folder);
  EXPECT_EQ(std::ranges::count(sink.ends, LaunchEnd::complete), 2);
  EXPECT_EQ(std::ranges::count(sink.ends, LaunchEnd::stopped), 1);
  EXPECT_EQ(sink.blocks.size(), 10U);
  EXPECT_EQ(std::ranges::count(sink.processes, child, &Process::id), 1);
}

}  // namespace
}  // namespace tilecheck::stream
