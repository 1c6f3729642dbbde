// ELF files and archives in memory, through libelf. libelf reads a truncated file as a shorter
// one, so this adds the checks that make it an error.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <elf.h>

#include "read/bytes.hpp"

struct Elf;

namespace smfit::inspect {

struct ElfSection : Elf64_Shdr {
  std::string_view name;
};

/// A function that the file defines.
struct ElfFunction {
  std::string_view name;
  std::uint32_t symbol_index = 0;
  std::uint32_t section_index = 0;  ///< valid in ElfFile::sections()
};

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

/// Names point into the data or into this object, so both must outlive them. A 32-bit file's
/// headers are widened.
class ElfFile {
 public:
  explicit ElfFile(std::string_view data);

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
  [[nodiscard]] Bytes contents(const ElfSection& section) const;
  /// The functions that have a bit of `other_mask` in st_other, in the symbol table's order.
  [[nodiscard]] std::vector<ElfFunction> functions(unsigned other_mask) const;

 private:
  void read_sections();

  Bytes data_;
  ElfHandle elf_;
  Elf64_Ehdr header_{};
  std::vector<ElfSection> sections_;
};

struct ArchiveMember {
  std::string name;
  std::string_view data;
};

[[nodiscard]] std::vector<ArchiveMember> archive_members(std::string_view data);

}  // namespace smfit::inspect
