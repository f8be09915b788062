// tilecheck._operators: our kernels, linked to a private copy of the CUDA runtime's stand-in, so
// that they run on the simulator whatever CUDA the process has loaded.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "kernels/benchmark/bindings.h"

namespace {

namespace nb = nanobind;
using Extents = std::vector<std::int64_t>;
// Its type or value as text, and for a tensor its address, shape and strides.
using Argument = std::tuple<std::string, std::uintptr_t, Extents, Extents>;

std::int64_t call(const std::string& name, const std::map<std::string, Argument>& arguments,
                  bool launches, std::uintptr_t stream) {
  std::vector<tilecheck::kernels::NamedArgument> named;
  for (const auto& [key, argument] : arguments) {
    const auto& [text, address, shape, strides] = argument;
    named.push_back({key.c_str(), text.c_str(), reinterpret_cast<void*>(address), std::ssize(shape),
                     shape.data(), strides.data()});
  }
  std::array<char, 1024> error{};
  const std::int64_t workspace_bytes = tilecheck::kernels::call_operator(
      name.c_str(), named.data(), named.size(), launches, reinterpret_cast<cudaStream_t>(stream),
      error.data(), error.size());
  if (workspace_bytes < 0) throw std::invalid_argument(error.data());
  return workspace_bytes;
}

}  // namespace

NB_MODULE(_operators, module) {
  module.def("call", call, nb::call_guard<nb::gil_scoped_release>());
}
