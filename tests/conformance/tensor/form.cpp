#include "tests/conformance/tensor/form.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

namespace tilecheck::testing::tensor {
namespace {

void substitute(std::string& body, char operand, unsigned registers) {
  std::string list;
  for (unsigned i = 0; i < registers; ++i) {
    list += fmt::format("{}%{}{}", i == 0 ? "" : ",", operand, i);
  }
  const std::string marker{'$', operand};
  for (auto at = body.find(marker); at != std::string::npos; at = body.find(marker, at)) {
    body.replace(at, marker.size(), "{" + list + "}");
  }
}

std::string copy_memory(const Form& form, bool to_shared) {
  return fmt::format(R"({{
  mul.lo.u32 %i, %thread, 16;
next:
  cvt.u64.u32 %far, %i;
  add.u64 %far, %far, %global;
  add.u32 %near, %i, %shared;
  ld.{0}.v2.b64 {{%x0, %x1}}, [{1}];
  st.{2}.v2.b64 [{3}], {{%x0, %x1}};
  add.u32 %i, %i, {4};
  setp.lt.u32 %p, %i, {5};
  @%p bra next;
}}
)",
                     to_shared ? "global" : "shared", to_shared ? "%far" : "%near",
                     to_shared ? "shared" : "global", to_shared ? "%near" : "%far",
                     form.threads * 16, form.memory_bytes());
}

std::string prologue(const Form& form, std::size_t index) {
  return fmt::format(R"(
.visible .entry form{0}(.param .u64 inputs, .param .u64 memories, .param .u64 results) {{
  .reg .b{1} %a<8>, %b<8>, %c<128>, %d<128>;
  .reg .b32 %thread, %trial, %e, %i, %near, %shared;
  .reg .b64 %in, %out, %global, %generic, %far, %u<2>, %x<2>;
  .reg .pred %p;
  .shared .align 1024 .b8 memory[{6}];
  mov.u32 %thread, %tid.x;
  mov.u32 %trial, %ctaid.x;
  mov.u32 %shared, memory;
  cvta.shared.u64 %generic, memory;
  ld.param.u64 %in, [inputs];
  ld.param.u64 %global, [memories];
  ld.param.u64 %out, [results];
  mad.wide.u32 %global, %trial, {2}, %global;
  mad.wide.u32 %in, %trial, {3}, %in;
  mad.wide.u32 %out, %trial, {4}, %out;
  ld.global.v2.b64 {{%u0, %u1}}, [%in + {5}];
  mad.wide.u32 %far, %thread, 4, %in;
  ld.global.b32 %e, [%far];
  mad.wide.u32 %in, %thread, {1} / 8, %in;
  mad.wide.u32 %out, %thread, {1} / 8, %out;
)",
                     index, form.register_bytes() * 8, form.memory_bytes(), form.input_bytes(),
                     form.bytes_of(form.result_registers), offsetof(Extras, uniform),
                     std::max(form.memory_bytes(), 1U));
}

std::string kernel_text(const Form& form, std::size_t index) {
  const unsigned bits = form.register_bytes() * 8;
  std::string text = prologue(form, index);
  std::string body = form.body;

  unsigned loaded = 0;
  for (const auto& [name, operand] : {std::pair{'a', form.a}, {'b', form.b}, {'c', form.c}}) {
    substitute(body, name, operand.registers);
    for (unsigned i = 0; i < operand.registers; ++i) {
      text += fmt::format("  ld.global.b{} %{}{}, [%in + {}];\n", bits, name, i,
                          sizeof(Extras) + form.bytes_of(loaded++));
    }
  }
  substitute(body, 'd', form.result_registers);
  for (unsigned i = 0; i < form.c.registers && form.c.registers == form.result_registers; ++i) {
    text += fmt::format("  mov.b{0} %d{1}, %c{1};\n", bits, i);
  }

  const bool uses_shared =
      body.find("%shared") != std::string::npos || body.find("%generic") != std::string::npos;
  if (uses_shared) text += copy_memory(form, true) + "  fence.proxy.async;\n  bar.sync 0;\n";
  text += body + "\n";
  if (uses_shared && form.result_registers == 0)
    text += "  bar.sync 0;\n" + copy_memory(form, false);
  for (unsigned i = 0; i < form.result_registers; ++i) {
    text += fmt::format("  st.global.b{} [%out + {}], %d{};\n", bits, form.bytes_of(i), i);
  }
  return text + "  ret;\n}\n";
}

}  // namespace

std::string module_text(const std::vector<Form>& forms) {
  std::string text = ".version 8.7\n.target sm_90a\n.address_size 64\n";
  for (std::size_t i = 0; i < forms.size(); ++i) text += kernel_text(forms[i], i);
  return text;
}

void draw_metadata(Element element, bool ordered, Random& random, Extras& extras) {
  // A tf32 element takes two neighbouring positions.
  constexpr std::array<std::uint32_t, 12> groups{4, 14, 8, 12, 9, 13, 1, 2, 3, 6, 7, 11};
  const unsigned narrow_choices = ordered ? 6 : 12;
  for (std::uint32_t& word : extras.each_thread) {
    for (unsigned group = 0; group < 8; ++group) {
      word = word << 4 | groups.at(random.below(element.bits == 32 ? 2 : narrow_choices));
    }
  }
}

}  // namespace tilecheck::testing::tensor
