// tilecheck._native. _native.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <system_error>

#include "python/native/entry.h"
#include "python/native/kernels.h"
#include "python/native/memory.h"
#include "python/native/recording.h"
#include "python/native/runs.h"

namespace tilecheck::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

void bind_runs(nb::module_& module) {
  using check::Settings;
  nb::class_<Settings>(module, "Settings")
      .def_prop_rw(
          "checks", [](const Settings& self) { return check::format_checks(self.checks); },
          [](Settings& self, const std::string& list) { self.checks = check::parse_checks(list); })
      .def_rw("deterministic", &Settings::deterministic)
      .def_rw("strict_proxy_fences", &Settings::strict_proxy_fences)
      .def_rw("waivers", &Settings::waivers_file)
      .def_rw("seed", &Settings::seed)
      .def_rw("step_limit", &Settings::step_limit)
      .def_rw("jobs", &Settings::jobs)
      .def_rw("device", &Settings::device)
      .def_rw("sm_count", &Settings::sm_count)
      .def_rw("trace_folder", &Settings::trace_folder);
  module.def("settings", settings);
  module.def("configure", configure);
  module.def("device_properties", [] {
    const devices::Profile device = profile();
    nb::dict properties;
    properties["name"] = device.name;
    properties["capability"] = device.compute_major * 10 + device.compute_minor;
    properties["sm_count"] = device.sm_count();
    properties["shared_bytes_per_block"] = device.shared.bytes_per_block_opt_in;
    properties["registers_per_sm"] = device.registers.per_sm;
    return properties;
  });
  module.def("device_attribute", [](int attribute) {
    int value = 0;
    manage([&](runtime::Device&) {
      runtime::pass_on(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0));
    });
    return value;
  });
  module.def("begin_listening", begin_listening);
  module.def("end_listening", end_listening);
  module.def("take_report", [](const nb::bytes& others) { return take_report(string_of(others)); });
  module.def("settle", settle, WithoutGil());
  module.def("stands_in_for_cuda", stands_in_for_cuda);
  nb::class_<Recording>(module, "Recording")
      .def(nb::init<const std::string&, const Settings&>())
      .def("finish", &Recording::finish, WithoutGil());
}

// Through DLPack, or the buffer protocol. The last item keeps the memory alive.
nb::tuple import_array(nb::handle source) {
  nb::ndarray<> writable;
  const bool read_only = !nb::try_cast(source, writable, /*convert=*/false);
  const auto array = nb::cast<nb::ndarray<nb::ro>>(source, /*convert=*/false);
  const auto list = [&](const std::int64_t* first) {
    return std::vector<std::int64_t>(first, first + array.ndim());
  };
  return nb::make_tuple(
      reinterpret_cast<std::uintptr_t>(array.data()), array.itemsize(), list(array.shape_ptr()),
      list(array.stride_ptr()), read_only, array.device_type() == nb::device::cpu::value,
      nb::capsule(new auto(array),
                  [](void* kept) noexcept { delete static_cast<decltype(&array)>(kept); }));
}

void bind_memory(nb::module_& module) {
  module.def("import_array", import_array);
  module.def("lend", lend);
  module.def("take_back", take_back);
  module.def("mark_unwritten", mark_unwritten);
  module.def("hand_over", hand_over);
  module.def("is_device_memory", is_device_memory);
  nb::class_<TensorShape>(module, "TensorShape")
      .def(nb::init<std::uint64_t, std::vector<std::uint64_t>, std::vector<std::uint64_t>>());
  module.def("name_tensor", name_tensor);
  module.def("forget_tensor", forget_tensor);
}

void bind_kernels(nb::module_& module) {
  using Triple = std::array<std::uint32_t, 3>;
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("offset", &Parameter::offset)
      .def_ro("bytes", &Parameter::bytes)
      .def_ro("kind", &Parameter::kind);
  nb::class_<KernelInfo>(module, "KernelInfo")
      .def_ro("symbol", &KernelInfo::symbol)
      .def_ro("names", &KernelInfo::names)
      .def_ro("parameters", &KernelInfo::parameters);
  nb::class_<LaunchOptions>(module, "LaunchOptions")
      .def(nb::init<Triple, Triple, Triple, std::uint32_t, bool, bool, std::uintptr_t>());
  nb::class_<Module>(module, "Module")
      .def("__init__",
           [](Module* self, const nb::bytes& image, const nb::bytes& cubin) {
             new (self) Module(string_of(image), {cubin.c_str(), cubin.size()});
           })
      .def("kernels", &Module::kernels, nb::rv_policy::copy)
      .def("resources", &Module::resources)
      .def("launch", [](const Module& self, const std::string& symbol, const LaunchOptions& options,
                        const nb::bytes& parameters) {
        std::string packed = string_of(parameters);
        const nb::gil_scoped_release others_may_run;
        self.launch(symbol, options, std::move(packed));
      });
  using Sizes = std::vector<cuuint64_t>;
  using Counts = std::vector<cuuint32_t>;
  using Corner = std::vector<int>;
  nb::class_<TensorMapFields>(module, "TensorMapFields")
      .def(nb::init<int, Sizes, Sizes, Counts, Counts, Corner, Corner, int, int, int, int>());
  module.def("encode_tensor_map", [](std::uint64_t address, const TensorMapFields& fields) {
    return bytes_of(encode_tensor_map(address, fields));
  });
}

void translate_system_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::system_error& error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.what()).ptr());
  }
}

}  // namespace
}  // namespace tilecheck::python

NB_MODULE(_native, module) {
  using namespace tilecheck::python;
  // Kernels that a compiler has cached outlive the interpreter.
  nb::set_leak_warnings(false);
  module.attr("version") = TILECHECK_VERSION;
  module.attr("command") = TILECHECK_COMMAND;
  module.attr("stand_in_folder") = TILECHECK_STAND_INS;
  module.attr("redirect") = TILECHECK_REDIRECT;
  const nb::exception<CudaError> cuda_error(module, "CudaError", PyExc_RuntimeError);
  nb::register_exception_translator(translate_system_error);
  bind_runs(module);
  bind_memory(module);
  bind_kernels(module);
}
