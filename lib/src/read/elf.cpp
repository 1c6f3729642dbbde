#include "read/elf.hpp"

#include <algorithm>
#include <climits>

#include <ar.h>
#include <gelf.h>

namespace smfit::inspect {
namespace {

[[noreturn]] void throw_libelf_error(std::string_view what) {
  throw InputError(fmt::format("truncated or damaged: cannot read {} ({})", what, elf_errmsg(-1)));
}

ElfHandle open_in_memory(std::string_view data, const char* what) {
  [[maybe_unused]] static const unsigned initialized = elf_version(EV_CURRENT);
  // libelf's signature allows for editing, which we never ask of it.
  ElfHandle elf(elf_memory(const_cast<char*>(data.data()), data.size()), elf_end);
  if (!elf) {
    throw_libelf_error(what);
  }
  return elf;
}

/// A cut between two members shows only in the symbol index, which then points past the end.
void check_archive_index(Elf* archive, const Bytes& data) {
  std::size_t count = 0;
  const Elf_Arsym* symbols = elf_getarsym(archive, &count);
  for (std::size_t i = 0; symbols != nullptr && i < count; ++i) {
    if (symbols[i].as_name != nullptr) {
      (void)data.slice(symbols[i].as_off, sizeof(ar_hdr), "a member in the archive's index");
    }
  }
}

}  // namespace

ElfFile::ElfFile(std::string_view data)
    : data_(data, "the ELF file"), elf_(open_in_memory(data, "the ELF header")) {
  if (gelf_getehdr(elf_.get(), &header_) == nullptr) {
    throw_libelf_error("the ELF header");
  }
  if (header_.e_phnum != 0 && header_.e_phnum != PN_XNUM) {
    (void)data_.slice(header_.e_phoff, std::uint64_t{header_.e_phnum} * header_.e_phentsize,
                      "the program header table");
  }
  if (header_.e_shoff == 0 && header_.e_shnum == 0) {
    return;
  }
  (void)data_.slice(header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize,
                    "the section table");
  read_sections();
}

void ElfFile::read_sections() {
  std::size_t count = 0;
  std::size_t names_index = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0 || elf_getshdrstrndx(elf_.get(), &names_index) != 0) {
    throw_libelf_error("the section table");
  }
  if (count == 0) {
    throw InputError("truncated or damaged: the section table is empty or cut off");
  }
  sections_.resize(count);
  for (std::size_t i = 1; i < count; ++i) {
    ElfSection& section = sections_[i];
    if (gelf_getshdr(elf_getscn(elf_.get(), i), &section) == nullptr) {
      throw_libelf_error("the section table");
    }
    const char* name = elf_strptr(elf_.get(), names_index, section.sh_name);
    if (name == nullptr) {
      throw_libelf_error(fmt::format("the name of section {}", i));
    }
    section.name = name;
  }
}

Bytes ElfFile::contents(const ElfSection& section) const {
  if (!data_.holds(section.sh_offset, section.sh_size)) {
    throw InputError(
        fmt::format("truncated or damaged: section {:.80} needs {} bytes at offset {} of {}",
                    section.name, section.sh_size, section.sh_offset, data_.size()));
  }
  return data_.slice(section.sh_offset, section.sh_size, "its section");
}

std::vector<ElfFunction> ElfFile::functions(unsigned other_mask) const {
  const auto data_of = [&](std::uint32_t type) -> std::pair<Elf_Data*, std::uint32_t> {
    const auto section = std::ranges::find(sections_, type, &ElfSection::sh_type);
    if (section == sections_.end()) {
      return {};
    }
    const auto index = static_cast<std::size_t>(section - sections_.begin());
    return {elf_getdata(elf_getscn(elf_.get(), index), nullptr), section->sh_link};
  };
  const auto [symbols, names_index] = data_of(SHT_SYMTAB);
  if (symbols == nullptr || symbols->d_type != ELF_T_SYM) {
    throw InputError("damaged: the symbol table is missing or unreadable");
  }
  // From 65,280 sections on, a symbol's section index is in a table of its own.
  Elf_Data* wide_indices = data_of(SHT_SYMTAB_SHNDX).first;
  const int count = plausible(symbols->d_size / gelf_fsize(elf_.get(), ELF_T_SYM, 1, EV_CURRENT),
                              INT_MAX, "the number of symbols");

  std::vector<ElfFunction> functions;
  for (int i = 0; i < count; ++i) {
    GElf_Sym symbol{};
    Elf32_Word wide_index = 0;
    if (gelf_getsymshndx(symbols, wide_indices, i, &symbol, &wide_index) == nullptr) {
      throw_libelf_error("the symbol table");
    }
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & other_mask) == 0 ||
        symbol.st_shndx == SHN_UNDEF) {
      continue;
    }
    const char* name = elf_strptr(elf_.get(), names_index, symbol.st_name);
    if (name == nullptr) {
      throw_libelf_error(fmt::format("the name of symbol {}", i));
    }
    const std::uint32_t section = symbol.st_shndx == SHN_XINDEX ? wide_index : symbol.st_shndx;
    if (section == 0 || section >= sections_.size()) {
      throw InputError(
          fmt::format("damaged: symbol {} is in section {} of {}", i, section, sections_.size()));
    }
    functions.push_back({name, static_cast<std::uint32_t>(i), section});
  }
  return functions;
}

std::vector<ArchiveMember> archive_members(std::string_view data) {
  const Bytes bytes(data, "the archive");
  const ElfHandle archive = open_in_memory(data, "the archive");
  check_archive_index(archive.get(), bytes);

  std::vector<ArchiveMember> members;
  for (std::uint64_t offset = SARMAG; offset < data.size();) {
    const Bytes raw_header = bytes.slice(offset, sizeof(ar_hdr), "a member's header");
    const bool is_found = elf_rand(archive.get(), offset) == offset;
    const ElfHandle member(is_found ? elf_begin(-1, ELF_C_READ_MMAP, archive.get()) : nullptr,
                           elf_end);
    const Elf_Arhdr* header = member ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr) {
      throw_libelf_error(fmt::format("the archive member at offset {}", offset));
    }
    // libelf shortens a size that passes the end of the file, so take it as it was written.
    const std::string size_field(
        raw_header.view().substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
    const std::uint64_t size = std::strtoull(size_field.c_str(), nullptr, 10);
    const Bytes contents = bytes.slice(offset + sizeof(ar_hdr), size, "a member");
    members.push_back({header->ar_name, contents.view()});
    offset += sizeof(ar_hdr) + size + size % 2;
  }
  return members;
}

}  // namespace smfit::inspect
