#include "kernels/benchmark/bindings.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <span>
#include <string>

#include "kernels/attention/attention.h"
#include "kernels/common/checks.h"
#include "kernels/decoder/decoder.h"
#include "kernels/gemm/gemm.h"
#include "kernels/hc_prenorm/hc_prenorm.h"
#include "kernels/moe_reduce_fused/moe_reduce_fused.h"
#include "kernels/rms_norm/rms_norm.h"
#include "kernels/row_reduce/row_reduce.h"
#include "kernels/small_model/small_model.h"
#include "kernels/softmax/softmax.h"
#include "kernels/vector_add/vector_add.h"

namespace tilecheck::kernels {

namespace {

// One call. Each argument is taken once, and any that is left over is an error.
class Call {
 public:
  Call(std::span<const NamedArgument> arguments, bool launches, cudaStream_t stream)
      : launches_(launches), stream_(stream) {
    for (const NamedArgument& argument : arguments) left_.emplace(argument.name, argument);
  }

  std::optional<TensorView> optional(const char* name) {
    const auto given = take(name);
    if (!given) return std::nullopt;
    return TensorView{given->data, parse<DType>(*given, {"f16", "bf16", "f32", "e4m3", "i32"}),
                      Extents(given->shape, given->shape + given->rank),
                      Extents(given->strides, given->strides + given->rank)};
  }

  TensorView tensor(const char* name) {
    if (const auto view = optional(name)) return *view;
    throw ArgumentError(name, "is missing");
  }

  // `words` are the values in the order of their declaration.
  template <class Enum>
  void choose(const char* name, Enum& value, std::initializer_list<std::string_view> words) {
    if (const auto given = take(name)) value = parse<Enum>(*given, words);
  }

  template <class Number>
  void number(const char* name, Number& value) {
    if (const auto given = take(name)) value = static_cast<Number>(std::stod(given->text));
  }

  Workspace workspace() {
    const auto given = take("workspace");
    return given ? Workspace{given->data, static_cast<std::size_t>(given->shape[0])} : Workspace{};
  }

  // Returns the size of the workspace that the call needs.
  template <class Arguments>
  std::size_t finish(const Arguments& arguments, void (*launch)(const Arguments&, cudaStream_t),
                     std::size_t (*workspace_bytes)(const Arguments&) = nullptr) {
    if (!left_.empty()) throw ArgumentError(left_.begin()->first, "is not an argument");
    if (launches_) launch(arguments, stream_);
    return workspace_bytes != nullptr ? workspace_bytes(arguments) : 0;
  }

 private:
  template <class Enum>
  static Enum parse(const NamedArgument& given, std::initializer_list<std::string_view> words) {
    const auto* const found = std::ranges::find(words, given.text);
    if (found == words.end())
      throw ArgumentError(given.name, std::string("cannot be ") + given.text);
    return static_cast<Enum>(found - words.begin());
  }

  std::optional<NamedArgument> take(const char* name) {
    const auto node = left_.extract(name);
    return node ? std::optional(node.mapped()) : std::nullopt;
  }

  std::map<std::string, NamedArgument> left_;
  bool launches_;
  cudaStream_t stream_;
};

std::size_t call_vector_add(Call& call) {
  return call.finish({call.tensor("a"), call.tensor("b"), call.tensor("out")}, vector_add);
}

std::size_t call_row_reduce(Call& call) {
  RowReduceArguments arguments{call.tensor("x"), call.tensor("out")};
  call.choose("reduction", arguments.reduction, {"sum", "max"});
  call.choose("threads", arguments.threads, {"serial", "parallel"});
  return call.finish(arguments, row_reduce);
}

std::size_t call_softmax(Call& call) {
  return call.finish({call.tensor("x"), call.tensor("out")}, softmax);
}

std::size_t call_rms_norm(Call& call) {
  RmsNormArguments arguments{call.tensor("x"), call.tensor("weight"), call.tensor("out")};
  call.number("epsilon", arguments.epsilon);
  return call.finish(arguments, rms_norm);
}

std::size_t call_moe_reduce_fused(Call& call) {
  MoeReduceArguments arguments{call.tensor("x"),      call.tensor("token_topk_to_pos"),
                               call.tensor("out"),    call.optional("topk_weights"),
                               call.optional("x_sf"), call.optional("sf")};
  call.choose("last_use_of_x", arguments.last_use_of_x, {"false", "true"});
  return call.finish(arguments, moe_reduce_fused);
}

std::size_t call_gemm(Call& call) {
  GemmArguments arguments{call.tensor("a"), call.tensor("b"), call.tensor("out"),
                          call.optional("bias"), call.optional("residual")};
  call.choose("gelu", arguments.gelu, {"false", "true"});
  call.choose("kernel", arguments.kernel,
              {"automatic", "plain", "annotated", "hopper_small", "hopper_large"});
  call.choose("split", arguments.split, {"automatic", "none", "split_k", "stream_k"});
  call.choose("deterministic", arguments.deterministic, {"false", "true"});
  call.number("parts", arguments.parts);
  call.number("panel", arguments.panel);
  arguments.workspace = call.workspace();
  return call.finish(arguments, gemm, gemm_workspace_bytes);
}

std::size_t call_hc_prenorm(Call& call) {
  HcPrenormArguments arguments{call.tensor("a"), call.tensor("b"), call.tensor("d"),
                               call.tensor("sqr_sum")};
  call.choose("mode", arguments.mode, {"deterministic", "fast", "partial"});
  call.choose("split_rule", arguments.split_rule, {"portable", "upstream"});
  call.number("num_splits", arguments.num_splits);
  arguments.workspace = call.workspace();
  return call.finish(arguments, hc_prenorm, hc_prenorm_workspace_bytes);
}

std::size_t call_attention(Call& call) {
  return call.finish({call.tensor("q"), call.tensor("k"), call.tensor("v"), call.tensor("out")},
                     attention);
}

std::size_t call_small_model(Call& call) {
  return call.finish(
      {call.tensor("x"), call.tensor("w_up"), call.tensor("b_up"), call.tensor("w_down"),
       call.tensor("b_down"), call.tensor("lm_head"), call.tensor("logits"), call.workspace()},
      small_model, small_model_workspace_bytes);
}

std::size_t call_decoder(Call& call) {
  DecoderArguments arguments{
      .x = call.tensor("x"),
      .attention_norm = call.tensor("attention_norm"),
      .w_q = call.tensor("w_q"),
      .w_k = call.tensor("w_k"),
      .w_v = call.tensor("w_v"),
      .w_out = call.tensor("w_out"),
      .mlp_norm = call.tensor("mlp_norm"),
      .w_up = call.tensor("w_up"),
      .w_down = call.tensor("w_down"),
      .final_norm = call.tensor("final_norm"),
      .lm_head = call.tensor("lm_head"),
      .hidden = call.tensor("hidden"),
      .logits = call.tensor("logits"),
      .workspace = call.workspace(),
  };
  call.number("epsilon", arguments.epsilon);
  return call.finish(arguments, decoder, decoder_workspace_bytes);
}

const std::map<std::string_view, std::size_t (*)(Call&)> operators = {
    {"attention", call_attention},
    {"decoder", call_decoder},
    {"gemm", call_gemm},
    {"hc_prenorm", call_hc_prenorm},
    {"moe_reduce_fused", call_moe_reduce_fused},
    {"rms_norm", call_rms_norm},
    {"row_reduce", call_row_reduce},
    {"small_model", call_small_model},
    {"softmax", call_softmax},
    {"vector_add", call_vector_add},
};

}  // namespace

extern "C" std::int64_t call_operator(const char* name, const NamedArgument* arguments,
                                      std::size_t count, bool launches, cudaStream_t stream,
                                      char* error, std::size_t error_size) {
  try {
    const auto found = operators.find(name);
    if (found == operators.end()) throw std::invalid_argument(std::string("no operator ") + name);
    Call call({arguments, count}, launches, stream);
    return static_cast<std::int64_t>(found->second(call));
  } catch (const std::exception& failure) {
    std::snprintf(error, error_size, "%s", failure.what());
    return -1;
  }
}

}  // namespace tilecheck::kernels
