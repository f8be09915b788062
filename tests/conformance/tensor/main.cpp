// Runs every form of a group of matrix instructions and prints a digest of each one's results.
//
//   tensor_conformance GROUP [PREFIX [DUMP_FOLDER]]
//   tensor_conformance GROUP --ptx
//
// PREFIX keeps only the forms whose names start with it. DUMP_FOLDER gets the raw inputs, memory
// and results of each form, for finding the element in which a digest differs.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <map>
#include <stdexcept>

#include "tests/conformance/tensor/form.h"

namespace tilecheck::testing::tensor {
namespace {

using Bytes = std::vector<std::byte>;

void check(cudaError_t status, const std::string& what) {
  if (status != cudaSuccess) throw std::runtime_error(what + ": " + cudaGetErrorName(status));
}

class DeviceBytes {
 public:
  explicit DeviceBytes(const Bytes& bytes) : size_(bytes.size()) {
    if (size_ == 0) return;
    check(cudaMalloc(&address_, size_), "cudaMalloc");
    check(cudaMemcpy(address_, bytes.data(), size_, cudaMemcpyHostToDevice), "cudaMemcpy");
  }
  DeviceBytes(const DeviceBytes&) = delete;
  DeviceBytes& operator=(const DeviceBytes&) = delete;
  ~DeviceBytes() { cudaFree(address_); }

  [[nodiscard]] void* argument() { return static_cast<void*>(&address_); }
  [[nodiscard]] Bytes read() const {
    Bytes bytes(size_);
    check(cudaMemcpy(bytes.data(), address_, size_, cudaMemcpyDeviceToHost), "cudaMemcpy");
    return bytes;
  }

 private:
  void* address_ = nullptr;
  std::size_t size_;
};

struct Trials {
  Bytes inputs;
  Bytes memories;
};

std::span<std::byte> extend(Bytes& bytes, std::size_t count) {
  bytes.resize(bytes.size() + count);
  return std::span(bytes).last(count);
}

Trials draw_trials(const Form& form) {
  Random random(digest(form.name.data(), form.name.size()));
  Trials trials;
  for (unsigned trial = 0; trial < form.trials; ++trial) {
    Extras extras;
    if (form.draw_extras) form.draw_extras(trial, random, extras);
    std::memcpy(extend(trials.inputs, sizeof extras).data(), &extras, sizeof extras);

    const Spreads spreads = draw_spreads(static_cast<Scenario>(trial % form.scenarios),
                                         form.a.element, form.b.element, form.c.element, random);
    for (const auto& [operand, spread] :
         {std::pair{form.a, spreads.a}, {form.b, spreads.b}, {form.c, spreads.c}}) {
      fill(extend(trials.inputs, form.bytes_of(operand.registers)), operand.element, spread,
           random);
      fill(extend(trials.memories, operand.memory_bytes), operand.element, spread, random);
    }
  }
  return trials;
}

Bytes run(cudaKernel_t kernel, const Form& form, const Trials& trials) {
  DeviceBytes inputs(trials.inputs);
  DeviceBytes memories(trials.memories);
  DeviceBytes results(Bytes(std::size_t{form.trials} * form.bytes_of(form.result_registers)));
  std::array arguments{inputs.argument(), memories.argument(), results.argument()};
  check(cudaLaunchKernel(kernel, form.trials, form.threads, arguments.data(), 0, nullptr),
        form.name);
  check(cudaDeviceSynchronize(), form.name);
  return form.result_registers == 0 ? memories.read() : results.read();
}

void dump(const std::string& path, const Bytes& bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  if (!file) throw std::runtime_error("cannot write " + path);
}

void run_all(const std::vector<Form>& forms, const std::string& dump_folder) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, module_text(forms).c_str(), nullptr, nullptr, 0, nullptr,
                            nullptr, 0),
        "cudaLibraryLoadData");
  for (std::size_t i = 0; i < forms.size(); ++i) {
    const Form& form = forms[i];
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library, fmt::format("form{}", i).c_str()), form.name);
    const Trials trials = draw_trials(form);
    const Bytes results = run(kernel, form, trials);
    print_digest(form.name, results);
    if (dump_folder.empty()) continue;
    const std::string stem = dump_folder + "/" + form.name;
    dump(stem + ".inputs", trials.inputs);
    dump(stem + ".memory", trials.memories);
    dump(stem + ".results", results);
  }
}

void run_command(std::vector<std::string> arguments) {
  const std::map<std::string, std::vector<Form> (*)()> groups{
      {"mma", mma_forms},     {"sparse_mma", sparse_mma_forms},
      {"wmma", wmma_forms},   {"movement", movement_forms},
      {"wgmma", wgmma_forms}, {"sparse_wgmma", sparse_wgmma_forms}};
  arguments.resize(3);
  const auto group = groups.find(arguments[0]);
  if (group == groups.end()) throw std::runtime_error("no group '" + arguments[0] + "'");
  std::vector<Form> forms = group->second();
  if (arguments[1] == "--ptx") {
    fmt::print("{}", module_text(forms));
    return;
  }
  std::erase_if(forms, [&](const Form& form) { return !form.name.starts_with(arguments[1]); });
  if (forms.empty()) throw std::runtime_error("no form starts with '" + arguments[1] + "'");
  run_all(forms, arguments[2]);
}

}  // namespace
}  // namespace tilecheck::testing::tensor

int main(int argc, char** argv) {
  try {
    tilecheck::testing::tensor::run_command({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tensor_conformance: %s\n", error.what());
    return 1;
  }
}
