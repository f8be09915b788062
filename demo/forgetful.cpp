// Holds a faulty kernel to moe_reduce_fused's reference. It fails, as it should.
#include <tilecheck/properties.h>

#include "demo/forgetful_kernel.h"
#include "properties/views.h"

namespace tilecheck::properties {
namespace {

void describe(Case& c) {
  const Size t = c.batch("T", {1, 64});
  const Size k = c.size("K", {1, 9});
  const Size h = c.size("H", {1, 512});
  const Size e = c.size("E", {1, 128});
  const Tensor pos = c.routing("pos", {t, k}, e, {.sentinels = {-1}});
  const Tensor x = c.input("x", Type::bf16, {e, h}, {.gathered_by = pos});
  const Tensor out = c.output("out", Type::bf16, {t, h});
  c.launch = [=] { demo::forgetful_reduce({view(x), view(pos), view(out)}); };
  c.reference = [=] { kernels::moe_reduce_fused_reference({view(x), view(pos), view(out)}); };
}

TEST(Forgetful, MatchesReference) { check(describe, matches_reference()); }

}  // namespace
}  // namespace tilecheck::properties
