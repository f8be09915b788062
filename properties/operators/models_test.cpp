// Attention, and the two operators that chain kernels together.
#include "kernels/attention/attention.h"
#include "kernels/decoder/decoder.h"
#include "kernels/small_model/small_model.h"
#include "properties/operators/support.h"

namespace tilecheck::properties {
namespace {

using namespace kernels;

// Each step rounds to 16 bits, where the reference keeps 32.
Tolerance after_several_steps(Type type) {
  const double epsilon = epsilon_of(type);
  return {.atol = epsilon, .calc_diff = 4 * epsilon * epsilon};
}

void describe_attention(Case& c) {
  const Type type = c.pick("type", {Type::bf16, Type::f16});
  const Size batches = c.batch("batches", {.max = 2});
  const Size tokens = c.size("tokens", {.max = 130, .tile = 64});
  const Size kv_heads = c.size("kv_heads", {1, 2});
  const Size heads = kv_heads * c.number("group", 1, 2);
  const Size size = row_length(c, "size", {.max = max_head_size, .tile = 64});
  const TensorOptions layout = any_alignment(c, type, {.low = -2, .high = 2});
  const Tensor q = c.input("q", type, {batches, tokens, heads, size}, layout);
  const Tensor k = c.input("k", type, {batches, tokens, kv_heads, size}, layout);
  const Tensor v = c.input("v", type, {batches, tokens, kv_heads, size}, layout);
  // The weights are rounded to the type before they multiply values of up to 2.
  const Tolerance tolerance{.rtol = epsilon_of(type), .atol = epsilon_of(type)};
  const Tensor out =
      c.output("out", type, {batches, tokens, heads, size}, within(layout, tolerance));
  c.launch = [=] { attention({view(q), view(k), view(v), view(out)}); };
  c.reference = [=] { attention_reference({view(q), view(k), view(v), view(out)}); };
}
TILECHECK_BATTERY(Attention, describe_attention, .cases = 4);

TEST(Attention, MatchesItsReferenceInManyCases) {
  check(describe_attention, matches_reference(), {.cases = 25});
}

void describe_small_model(Case& c) {
  const Type type = c.pick("type", {Type::bf16, Type::f16});
  const Size tokens = c.batch("tokens", {.max = 66, .tile = 64});
  const Size width = row_length(c, "width", {16, 72});
  const Size inner = row_length(c, "inner", {0, 72});
  const Size vocabulary = row_length(c, "vocabulary", {8, 72});
  const TensorOptions small{.values = {.low = -0.25, .high = 0.25}};
  const Tensor x = c.input("x", type, {tokens, width});
  const Tensor w_up = c.input("w_up", type, {inner, width}, small);
  const Tensor b_up = c.input("b_up", type, {inner});
  const Tensor w_down = c.input("w_down", type, {width, inner}, small);
  const Tensor b_down = c.input("b_down", type, {width});
  const Tensor lm_head = c.input("lm_head", type, {vocabulary, width}, small);
  const Tensor logits =
      c.output("logits", Type::f32, {tokens, vocabulary}, {.tolerance = after_several_steps(type)});

  const auto arguments = [=](Workspace workspace) {
    return SmallModelArguments{view(x),      view(w_up),    view(b_up),   view(w_down),
                               view(b_down), view(lm_head), view(logits), workspace};
  };
  const Tensor workspace = c.workspace("workspace", small_model_workspace_bytes(arguments({})));
  c.launch = [=] { small_model(arguments(workspace_of(workspace))); };
  c.reference = [=] { small_model_reference(arguments({})); };
}
TILECHECK_BATTERY(SmallModel, describe_small_model, .cases = 3);

void describe_decoder(Case& c) {
  const Type type = c.pick("type", {Type::bf16, Type::f16});
  const Size batches = c.batch("batches", {.max = 2});
  const Size tokens = c.size("tokens", {1, 20});
  const Size width = row_length(c, "width", {16, 48});
  const Size kv_heads = c.size("kv_heads", {1, 2});
  const Size heads = kv_heads * c.number("group", 1, 2);
  const Size size = row_length(c, "size", {8, 16});
  const Size inner = row_length(c, "inner", {8, 48});
  const Size vocabulary = row_length(c, "vocabulary", {8, 48});
  const auto weights = [&](const char* name, const Shape& shape) {
    const double reach = shape.size() == 1 ? 1 : 0.25;
    return c.input(name, type, shape, {.values = {.low = -reach, .high = reach}});
  };
  const TensorOptions close{.tolerance = after_several_steps(type)};
  const std::vector<Tensor> t{c.input("x", type, {batches, tokens, width}),
                              weights("attention_norm", {width}),
                              weights("w_q", {heads, size, width}),
                              weights("w_k", {kv_heads, size, width}),
                              weights("w_v", {kv_heads, size, width}),
                              weights("w_out", {width, heads * size}),
                              weights("mlp_norm", {width}),
                              weights("w_up", {inner, width}),
                              weights("w_down", {width, inner}),
                              weights("final_norm", {width}),
                              weights("lm_head", {vocabulary, width}),
                              c.output("hidden", type, {batches, tokens, width}, close),
                              c.output("logits", Type::f32, {batches, tokens, vocabulary}, close)};

  const auto arguments = [=](Workspace workspace) {
    return DecoderArguments{view(t[0]),  view(t[1]),  view(t[2]),  view(t[3]), view(t[4]),
                            view(t[5]),  view(t[6]),  view(t[7]),  view(t[8]), view(t[9]),
                            view(t[10]), view(t[11]), view(t[12]), 1e-5F,      workspace};
  };
  const Tensor workspace = c.workspace("workspace", decoder_workspace_bytes(arguments({})));
  c.launch = [=] { decoder(arguments(workspace_of(workspace))); };
  c.reference = [=] { decoder_reference(arguments({})); };
}
TILECHECK_BATTERY(Decoder, describe_decoder, .cases = 2);

TEST(Models, MatchTheirReferencesInManyCases) {
  for (const auto describe : {describe_small_model, describe_decoder}) {
    check(describe, matches_reference(), {.cases = 10});
  }
}

}  // namespace
}  // namespace tilecheck::properties
