#include "sim/ptx/fatbin.h"

#include <cstring>

#include "tests/sim/ptx/inputs.h"

namespace tilecheck::ptx {
namespace {

using Entry = Fatbin::Entry;
using testing::HasSubstr;
using testing::StartsWith;

Entry ptx_entry(const std::string& image) {
  const Fatbin fatbin(bytes_of(image));
  return *std::ranges::find(fatbin.entries(), Entry::Kind::ptx, &Entry::kind);
}

template <class T>
std::string with_field(std::string image, std::size_t offset, T value) {
  std::memcpy(&image.at(offset), &value, sizeof value);
  return image;
}

std::string refusal_of(const std::string& image) {
  return refusal([&] { return Fatbin(bytes_of(image)).ptx_for(90); });
}

TEST(Fatbin, EveryCompressionHoldsTheSameCode) {
  const std::string plain = input("none.fatbin");
  const Fatbin expected(bytes_of(plain));
  EXPECT_EQ(ptx_entry(plain).compression, Entry::Compression::none);
  EXPECT_TRUE(named(parse(expected.ptx_for(90).value()).functions, "busy").is_kernel);
  for (const auto& [name, compression] : {std::pair("speed.fatbin", Entry::Compression::lz4),
                                          std::pair("size.fatbin", Entry::Compression::zstd)}) {
    const std::string image = input(name);
    EXPECT_EQ(ptx_entry(image).compression, compression);
    EXPECT_EQ(Fatbin(bytes_of(image)).ptx_for(90), expected.ptx_for(90));
    EXPECT_EQ(Fatbin(bytes_of(image)).cubin_for(90), expected.cubin_for(90));
  }
}

TEST(Fatbin, ChoosesTheNewestCodeThatTheDeviceRuns) {
  const std::string image = input("targets.fatbin");
  const Fatbin fatbin(bytes_of(image));
  EXPECT_THAT(fatbin.ptx_for(90).value(), HasSubstr(".target sm_90a\n"));
  EXPECT_THAT(fatbin.ptx_for(100).value(), HasSubstr(".target sm_90\n"));
  EXPECT_THAT(fatbin.ptx_for(86).value(), HasSubstr(".target sm_80\n"));
  EXPECT_EQ(fatbin.ptx_for(75), std::nullopt);
  EXPECT_TRUE(fatbin.cubin_for(86).has_value());
  EXPECT_FALSE(fatbin.cubin_for(90).has_value());
}

TEST(Fatbin, IsFoundFromAPointerOrAWrapper) {
  const std::string image = input("size.fatbin");
  const struct {
    int magic;
    int version;
    const void* data;
  } wrapper{0x466243B1, 1, image.data()};
  EXPECT_EQ(Fatbin::at(image.data()).entries().size(), 2);
  EXPECT_EQ(Fatbin::at(&wrapper).entries().size(), 2);
  EXPECT_EQ(image_kind(&wrapper), ImageKind::fatbin);
  EXPECT_EQ(image_kind(image.data()), ImageKind::fatbin);
  EXPECT_EQ(image_kind(input("dialect.cubin").data()), ImageKind::cubin);
  EXPECT_EQ(image_kind("P"), ImageKind::text);
  EXPECT_EQ(refusal([] { Fatbin::at(".version"); }), "fatbin byte 0: this is not a fatbin");
}

TEST(Fatbin, EveryCutIsRefused) {
  const std::string image = input("size.fatbin");
  for (std::size_t size = 0; size < image.size(); ++size) {
    ASSERT_THAT(refusal_of(image.substr(0, size)), HasSubstr("runs past the end")) << size;
  }
}

TEST(Fatbin, AnEntryThatLiesIsRefusedAtItsOffset) {
  for (const char* name : {"speed.fatbin", "size.fatbin"}) {
    const std::string image = input(name);
    const Entry entry = ptx_entry(image);
    const std::string place = "fatbin byte " + std::to_string(entry.offset) + ": ";
    EXPECT_EQ(refusal_of(with_field(image, entry.offset + 4, 0)),
              place + "an entry's header is too short");
    EXPECT_EQ(refusal_of(with_field(image, entry.offset + 16, 1 << 30)),
              place + "the compressed data is longer than its entry");
    EXPECT_THAT(refusal_of(with_field(image, entry.offset + 16, 100)),
                StartsWith(place + "this entry does not decompress"));
    EXPECT_THAT(refusal_of(with_field(image, entry.offset + 56, entry.bytes + 1)),
                StartsWith(place + "this entry does not decompress"));
    EXPECT_THAT(refusal_of(with_field(image, entry.offset + 56, 1ULL << 40)),
                StartsWith(place + "this entry is over the limit"));
  }
}

TEST(Cubin, RegisterCountsAreThoseThatPtxasReported) {
  const std::string report = input("sample.report");
  const std::string cubin = input("sample.cubin");
  const RegisterCounts counts = registers_per_thread(bytes_of(cubin));
  EXPECT_EQ(counts.size(), 2);
  for (const auto& [kernel, registers] : counts) {
    const std::size_t used = report.find("Used ", report.find("entry function '" + kernel + "'"));
    EXPECT_THAT(report.substr(used),
                StartsWith("Used " + std::to_string(registers) + " registers"));
  }
  EXPECT_EQ(cubin_at(cubin.data()).size(), cubin.size());
}

TEST(Cubin, ACutOrAnotherFormatIsRefused) {
  const std::string cubin = input("sample.cubin");
  for (const std::string& broken : {cubin.substr(0, cubin.size() / 2), input("sample.ptx")}) {
    EXPECT_THAT(refusal([&] { registers_per_thread(bytes_of(broken)); }),
                StartsWith("cubin byte "));
  }
}

}  // namespace
}  // namespace tilecheck::ptx
