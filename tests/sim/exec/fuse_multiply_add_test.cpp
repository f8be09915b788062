// What the conformance tables cannot express, or cannot see. tests/conformance/forms/fusion.forms
// holds the rule itself to an H100's results.
#include "sim/exec/passes/fuse_multiply_add.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "sim/ptx/parser.h"

namespace tilecheck::exec {
namespace {

ptx::Function fused(const std::string& head, const std::string& body) {
  return fuse_multiply_add(ptx::parse(".version 8.0 .target sm_90 .address_size 64 " + head +
                                      "{ .reg .f32 a, c, t, u; .reg .pred p; " + body + " }")
                               .functions.front());
}

long count_fmas(const ptx::Function& function) {
  return std::ranges::count(function.body, "fma", &ptx::Instruction::opcode);
}

TEST(FuseMultiplyAdd, OnlyAKernelsParameterLetsAProductCrossBlocks) {
  const std::string body =
      "ld.param.f32 u, [scale]; mul.f32 t, a, u; @p bra L; neg.f32 c, c; L: add.f32 c, t, c;";
  EXPECT_EQ(count_fmas(fused(".entry k(.param .f32 scale)", body)), 1);
  EXPECT_EQ(count_fmas(fused(".func f(.param .f32 scale)", body)), 0);
}

TEST(FuseMultiplyAdd, AReturnedProductStaysRounded) {
  const std::string body = "mul.f32 result, a, a; add.f32 c, result, c; ret;";
  EXPECT_EQ(count_fmas(fused(".func (.reg .f32 result) f()", body)), 0);
  EXPECT_EQ(count_fmas(fused(".func f(.reg .f32 result)", body)), 1);
}

TEST(FuseMultiplyAdd, AProductOfAnEarlierIterationIsNotThisOnes) {
  const std::string body = "L: mul.f32 t, a, 1.7; @p add.f32 c, u, c; mov.f32 u, t; @p bra L;";
  EXPECT_EQ(count_fmas(fused(".entry k()", body)), 0);
}

TEST(FuseMultiplyAdd, ALabelPrecedesTheCopiesOfItsInstruction) {
  const ptx::Function function =
      fused(".entry k()", "mov.f32 a, 1.0; L: mul.f32 a, a, a; sub.f32 a, c, a; @p bra L;");
  ASSERT_EQ(count_fmas(function), 1);
  EXPECT_EQ(function.labels.at(0), 1U);
  EXPECT_EQ(function.body.at(1).opcode, "mov");
}

TEST(FuseMultiplyAdd, MalformedInstructionsAreLeftToTheDecoder) {
  const std::string body = "mul.f32 t, a, a; add.f32 c, t; mul.f32 u; add.f32 t; neg.f32; call;";
  EXPECT_EQ(count_fmas(fused(".entry k()", body)), 0);
}

TEST(FuseMultiplyAdd, AVeryLongChainOfCopiesEndsTheSearch) {
  std::string body = "mul.f32 t, a, a;";
  for (int i = 0; i < 100'000; ++i) body += "mov.f32 t, t;";
  EXPECT_EQ(count_fmas(fused(".entry k()", body + "add.f32 c, t, c;")), 0);
}

}  // namespace
}  // namespace tilecheck::exec
