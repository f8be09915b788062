// Holds a faulty kernel to moe_reduce_fused's main property. It fails, as it should.
#include "demo/forgetful_kernel.h"
#include "properties/moe_reduce_fused/tensors.h"

using tilecheck::properties::MoeCase;

int main() {
  const auto plain_sum = [](MoeCase c) {
    c.input = tilecheck::kernels::DType::bf16;
    c.weighted = c.with_x_sf = c.fp8_output = c.with_sf = false;
    return c;
  };
  const auto cases = rc::gen::map(tilecheck::properties::moe_cases(), plain_sum).as("Input");
  const bool holds =
      rc::check([&] { require_reference_output(*cases, tilecheck::demo::forgetful_reduce); });
  return holds ? 0 : 1;
}
