// What a binary's first bytes tell of it, without libelf.
#pragma once

#include <ar.h>
#include <elf.h>

#include "read/bytes.hpp"

namespace smfit::inspect {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

/// Needs only the first 20 bytes.
[[nodiscard]] inline bool is_cubin(std::string_view data) {
  constexpr std::uint64_t machine_offset = offsetof(Elf64_Ehdr, e_machine);
  const Bytes header(data, "the ELF header");
  return data.starts_with(ELFMAG) && header.holds(machine_offset, 2) &&
         header.read<std::uint16_t>(machine_offset) == EM_CUDA;
}

/// Whether the data starts like a cubin, fat binary, object, library or executable.
[[nodiscard]] inline bool is_binary(std::string_view data) {
  return data.starts_with(ELFMAG) || data.starts_with(ARMAG) || data.starts_with(fatbin_magic);
}

}  // namespace smfit::inspect
