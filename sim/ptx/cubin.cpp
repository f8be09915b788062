// A cubin is an ELF file. Its section .nv.info lists attributes of the functions in it.
#include <elf.h>

#include <algorithm>
#include <string_view>

#include "sim/ptx/fatbin.h"
#include "sim/ptx/image_reader.h"
#include "sim/ptx/limits.h"

namespace tilecheck::ptx {
namespace {

constexpr std::string_view format = "cubin";
constexpr Elf64_Word section_type_info = 0x70000000;
constexpr unsigned char symbol_is_kernel = 0x10;  // in st_other

struct Attribute {
  static constexpr std::uint8_t form_sized = 4;  // `value` bytes follow
  static constexpr std::uint8_t id_register_count = 0x2F;

  std::uint8_t form;
  std::uint8_t id;
  std::uint16_t value;
};

struct RegisterCount {
  std::uint32_t symbol;
  std::uint32_t registers;
};

void check_header(const Elf64_Ehdr& header) {
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != EM_CUDA || header.e_shentsize != sizeof(Elf64_Shdr)) {
    fail_at(format, 0, "this is not a 64-bit ELF file of CUDA machine code");
  }
}

class Cubin {
 public:
  explicit Cubin(std::span<const std::byte> image)
      : reader_(format, image), header_(reader_.read<Elf64_Ehdr>(0, "the header")) {
    check_header(header_);
  }

  RegisterCounts register_counts() {
    RegisterCounts counts;
    for (std::uint32_t index = 0; index < header_.e_shnum; ++index) {
      const Elf64_Shdr info = section(index);
      // The others of this type each belong to one function's code, which sh_info names.
      if (info.sh_type != section_type_info || info.sh_info != 0) continue;
      add_register_counts(info, counts);
      break;
    }
    return counts;
  }

 private:
  [[nodiscard]] Elf64_Shdr section(std::uint64_t index) const {
    if (index >= header_.e_shnum) reader_.fail(header_.e_shoff, "a section is missing");
    return reader_.read<Elf64_Shdr>(header_.e_shoff + (index * sizeof(Elf64_Shdr)),
                                    "a section's header");
  }

  void add_register_counts(const Elf64_Shdr& info, RegisterCounts& counts) {
    const Elf64_Shdr symbols = section(info.sh_link);
    const Elf64_Shdr names = section(symbols.sh_link);
    const std::uint64_t end =
        info.sh_offset + reader_.bytes(info.sh_offset, info.sh_size, "a section").size();
    for (std::uint64_t offset = info.sh_offset; offset < end;) {
      const auto attribute = reader_.read<Attribute>(offset, "an attribute");
      offset += sizeof attribute;
      if (attribute.form != Attribute::form_sized) continue;
      if (attribute.id == Attribute::id_register_count) {
        const auto count = reader_.read<RegisterCount>(offset, "a count of registers");
        if (count.symbol >= symbols.sh_size / sizeof(Elf64_Sym)) {
          reader_.fail(offset, "this attribute's symbol is missing");
        }
        const auto symbol = reader_.read<Elf64_Sym>(
            symbols.sh_offset + (count.symbol * sizeof(Elf64_Sym)), "a symbol");
        if ((symbol.st_other & symbol_is_kernel) != 0) {
          counts.emplace(name_at(names, symbol.st_name), count.registers);
        }
      }
      offset += attribute.value;
    }
  }

  std::string_view name_at(const Elf64_Shdr& names, std::uint64_t offset) {
    const auto bytes = reader_.bytes(names.sh_offset, names.sh_size, "the table of names");
    const std::string_view table(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const std::size_t end = table.find('\0', offset);
    if (end == std::string_view::npos) reader_.fail(names.sh_offset, "a name never ends");
    // Names may overlap in the table, so its size does not bound their sum.
    name_bytes_ += end - offset;
    if (name_bytes_ > limits::text_bytes) reader_.fail(names.sh_offset, "the names are too long");
    return table.substr(offset, end - offset);
  }

  ImageReader reader_;
  Elf64_Ehdr header_;
  std::uint64_t name_bytes_ = 0;
};

}  // namespace

std::span<const std::byte> cubin_at(const void* image) {
  const auto header = read_unbounded<Elf64_Ehdr>(image);
  check_header(header);
  // The two tables of headers come after every section.
  const std::uint64_t sections = header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr));
  const std::uint64_t segments = header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr));
  return {static_cast<const std::byte*>(image), std::max(sections, segments)};
}

RegisterCounts registers_per_thread(std::span<const std::byte> cubin) {
  return Cubin(cubin).register_counts();
}

}  // namespace tilecheck::ptx
