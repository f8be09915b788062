#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "sim/devices/occupancy.h"
#include "sim/devices/profile.h"

namespace tilecheck::devices {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

// The H100's file with one piece replaced.
struct Edited {
  Edited(const std::string& from, const std::string& to) {
    std::ifstream file(H100_PROFILE);
    text.assign(std::istreambuf_iterator<char>(file), {});
    const std::size_t at = text.find(from);
    line = 1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(at), '\n');
    text.replace(at, from.size(), to);
  }

  [[nodiscard]] std::string error() const {
    try {
      parse_profile(text, "my.toml");
    } catch (const ProfileError& error) {
      return error.what();
    }
    return "accepted";
  }
  [[nodiscard]] std::string place() const { return "my.toml:" + std::to_string(line) + ": "; }

  std::string text;
  std::ptrdiff_t line;
};

TEST(Profile, LoadsByNameOrPath) {
  EXPECT_THAT(built_in_profiles(), ElementsAre("h100", "h200", "npu"));
  EXPECT_EQ(load_profile("h200").l2.bytes, 60U << 20);
  EXPECT_EQ(load_profile(H100_PROFILE).name, load_profile("h100").name);
  EXPECT_EQ(load_profile("h100").sm_count(), 132U);
}

TEST(Profile, NamesTheBuiltInOnesForAnUnknownDevice) {
  for (const char* device : {"h1000", "/"}) {
    EXPECT_THAT([&] { load_profile(device); },
                ThrowsMessage<ProfileError>(HasSubstr("h100, h200")));
  }
}

TEST(Profile, RefusesAnEndlessFile) {
  EXPECT_THAT([] { load_profile("/dev/zero"); }, ThrowsMessage<ProfileError>(HasSubstr("large")));
}

TEST(Profile, NamesBothSpellingsOfAMisspeltKey) {
  const Edited edited("fetch_bytes", "fetch_byte");
  EXPECT_EQ(edited.error(),
            edited.place() + "l2.fetch_byte: unknown key, and l2.fetch_bytes is missing");
}

TEST(Profile, PointsAtTheTableOfAMissingKey) {
  const Edited edited("[l1]\nbytes = 262_144", "[l1]");
  EXPECT_EQ(edited.error(), edited.place() + "l1.bytes: missing");
}

TEST(Profile, RefusesImpossibleValuesAtTheirLine) {
  struct Case {
    const char* from;
    const char* to;
    const char* key;
  };
  for (const auto& [from, to, key] : {
           Case{"fetch_bytes = 64", "fetch_bytes = 48", "l2.fetch_bytes"},
           {"fetch_bytes = 64", "fetch_bytes = -64", "l2.fetch_bytes"},
           {"fetch_bytes = 64", "fetch_bytes = 64.0", "l2.fetch_bytes"},
           {"fetch_bytes = 64", "fetch_bytes = 'a lot'", "l2.fetch_bytes"},
           {"bytes = 52_428_800", "bytes = 0", "l2.bytes"},
           {"bytes = 262_144", "bytes = 1024", "l1.bytes"},
           {"[1024, 1024, 64]", "[1024, 1024]", "limits.block_dim"},
           {"gpc_sms = [18,", "gpc_sms = [0,", "gpc_sms"},
           {"carve_outs = [0,", "carve_outs = [9000,", "shared.carve_outs"},
           {"name = \"NVIDIA H100 80GB HBM3\"", "name = 100", "name"},
           {"[dram]", "[drum]", "drum"},
           {"[dram]", "[dram", "Error while parsing table header"},
       }) {
    const Edited edited(from, to);
    EXPECT_THAT(edited.error(), StartsWith(edited.place() + key + ":")) << to;
  }
}

TEST(Profile, OfVersion1OpensWithNoBase) {
  const Profile device = load_profile(VERSION_1_PROFILE);
  EXPECT_EQ(device.name, "NVIDIA H200");
  EXPECT_EQ(device.l2.bytes, 60U << 20);
  EXPECT_EQ(device.sm_count(), 132U);
}

TEST(Profile, TakesWhatItLacksFromItsBase) {
  const Profile device = parse_profile("version = 1\nbase = 'h200'\nl2.bytes = 41_943_040", "");
  EXPECT_EQ(device.l2.bytes, 40U << 20);
  EXPECT_EQ(device.dram.bytes, load_profile("h200").dram.bytes);
}

TEST(Profile, IsCheckedTogetherWithItsBase) {
  const auto error = [](const char* lines) {
    Edited edited("", "");
    edited.text = lines;
    return edited.error();
  };
  EXPECT_EQ(error("base = 'h1000'"), "my.toml:1: base: must be one of h100, h200, npu");
  EXPECT_EQ(error("base = 'h100'\nl2.byte = 1"), "my.toml:2: l2.byte: unknown key");
  EXPECT_EQ(error("base = 'h100'\nl2.bytes = 65536"),
            "my.toml:1: l2.max_persisting_bytes: must not exceed l2.bytes");
  EXPECT_EQ(error("version = 2"), "my.toml:1: version: the file is for a later tilecheck");
}

TEST(Profile, ShrinksByWholeGroupsFirst) {
  EXPECT_THAT(load_profile("h100", 1).gpc_sms, ElementsAre(1));
  EXPECT_THAT(load_profile("h100", 20).gpc_sms, ElementsAre(18, 2));
  EXPECT_THROW(load_profile("h100", 133), ProfileError);
}

// properties.cu compares many more cases with a GPU's answers.
TEST(Occupancy, IsSetByTheScarcestResource) {
  const Profile h100 = load_profile("h100");
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 32}), 32U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 288}), 7U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 128, .registers_per_thread = 72}), 7U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 32, .shared_bytes = 115'712}), 2U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 32, .shared_bytes = 115'713}), 1U);
}

TEST(Occupancy, IsZeroForWhatCannotRun) {
  const Profile h100 = load_profile("h100");
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 0}), 0U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 1025}), 0U);
  EXPECT_EQ(blocks_per_sm(h100, {.threads = 416, .registers_per_thread = 168}), 0U);
  EXPECT_EQ(blocks_per_sm(h100, {.shared_bytes = ~std::uint64_t{0}}), 0U);
  EXPECT_EQ(resident_clusters(h100, {}, 17), 0U);
  EXPECT_EQ(resident_clusters(load_profile("h100", 3), {}, 4), 0U);
}

}  // namespace
}  // namespace tilecheck::devices
