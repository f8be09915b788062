// Runs every form of a table and prints a digest of each one's outputs. See README.md.
#include <getopt.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <fstream>
#include <ios>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/conformance/cases.h"
#include "tests/conformance/form.h"
#include "tests/conformance/kernels.h"
#include "tests/support/digest.h"

namespace tilecheck::conformance {
namespace {

constexpr const char* usage =
    "usage: conformance [--only TEXT] [--cases] [--ptx] [--save FILE] [--load FILE] TABLE";

struct Options {
  std::string table;
  std::string only;
  std::string save;
  std::string load;
  bool print_cases = false;
  bool print_ptx = false;
};

Options parse_options(int argc, char** argv) {
  const auto known = std::to_array<option>({{"only", required_argument, nullptr, 'o'},
                                            {"save", required_argument, nullptr, 's'},
                                            {"load", required_argument, nullptr, 'l'},
                                            {"cases", no_argument, nullptr, 'c'},
                                            {"ptx", no_argument, nullptr, 'p'},
                                            {}});
  Options options;
  for (int found = 0; (found = getopt_long(argc, argv, "", known.data(), nullptr)) != -1;) {
    switch (found) {
      case 'o':
        options.only = optarg;
        break;
      case 's':
        options.save = optarg;
        break;
      case 'l':
        options.load = optarg;
        break;
      case 'c':
        options.print_cases = true;
        break;
      case 'p':
        options.print_ptx = true;
        break;
      default:
        throw std::runtime_error(usage);
    }
  }
  if (optind != argc - 1) throw std::runtime_error(usage);
  options.table = argv[optind];
  return options;
}

template <class Stream>
Stream open(const std::string& path) {
  Stream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot open " + path);
  return stream;
}

// A saved form is a line with its name, a line with the number of values, and their bytes.
void save(std::ofstream& file, const Form& form, const Cases& outputs) {
  file << form.name << '\n' << outputs.values.size() << '\n';
  file.write(reinterpret_cast<const char*>(outputs.values.data()),
             static_cast<std::streamsize>(outputs.values.size() * sizeof(std::uint64_t)));
}

std::map<std::string, std::vector<std::uint64_t>> load(const std::string& path) {
  auto file = open<std::ifstream>(path);
  std::map<std::string, std::vector<std::uint64_t>> saved;
  for (std::string name, size; std::getline(file, name) && std::getline(file, size);) {
    std::vector<std::uint64_t>& values = saved[name];
    values.resize(std::stoul(size));
    file.read(reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(values.size() * sizeof(std::uint64_t)));
    if (!file) throw std::runtime_error(path + " is cut short");
  }
  return saved;
}

void print_row(const std::vector<Operand>& operands, const Cases& cases, std::size_t row) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    std::printf(" %c=%0*llx", operands[i].letter, (operands[i].type->bits() + 3) / 4,
                static_cast<unsigned long long>(cases.at(i, row)));
  }
}

void print_cases(const Form& form, const Cases& inputs, const Cases& outputs) {
  for (std::size_t row = 0; row < inputs.count; ++row) {
    std::printf("%s\t", form.name.c_str());
    print_row(form.inputs, inputs, row);
    print_row(form.outputs, outputs, row);
    std::printf("\n");
  }
}

void run(const Options& options) {
  auto table = open<std::ifstream>(options.table);
  std::vector<Form> forms = read_forms(table);
  std::erase_if(
      forms, [&](const Form& form) { return form.name.find(options.only) == std::string::npos; });
  if (forms.empty()) throw std::runtime_error("no form is selected");
  if (options.print_ptx) {
    std::printf("%s", module_text(forms).c_str());
    return;
  }

  std::optional<Kernels> kernels;
  std::map<std::string, std::vector<std::uint64_t>> loaded;
  if (options.load.empty()) {
    kernels.emplace(forms);
  } else {
    loaded = load(options.load);
  }
  auto saved = options.save.empty() ? std::ofstream() : open<std::ofstream>(options.save);
  for (std::size_t index = 0; index < forms.size(); ++index) {
    const Form& form = forms[index];
    const Cases inputs = make_inputs(form.inputs);
    const Cases outputs =
        kernels ? kernels->run(index, inputs) : Cases{inputs.count, loaded[form.name]};
    if (outputs.values.size() != inputs.count * form.outputs.size()) {
      throw std::runtime_error(options.load + " does not hold " + form.name);
    }
    if (saved.is_open()) save(saved, form, outputs);
    if (options.print_cases) {
      print_cases(form, inputs, outputs);
    } else {
      testing::print_digest(form.name, outputs.values);
    }
  }
}

}  // namespace
}  // namespace tilecheck::conformance

int main(int argc, char** argv) {
  try {
    tilecheck::conformance::run(tilecheck::conformance::parse_options(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "conformance: %s\n", error.what());
    return 2;
  }
}
