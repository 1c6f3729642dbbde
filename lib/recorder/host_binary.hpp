// A program or shared library on disk. The recorder reads these inside the user's process, where it
// must bring no library of its own, so libelf is not used.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace smfit::recorder {

#if defined(__x86_64__)
inline constexpr bool can_redirect_runtime = true;
#else
inline constexpr bool can_redirect_runtime = false;
#endif

/// What cannot be read, or is no 64-bit ELF file, has no sections.
class HostBinary {
 public:
  explicit HostBinary(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (struct stat facts{}; file >= 0 && fstat(file, &facts) == 0) {
      const auto size = static_cast<std::size_t>(facts.st_size);
      if (void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
          start != MAP_FAILED) {
        data_ = {static_cast<const char*>(start), size};
      }
    }
    close(file);
  }
  HostBinary(const HostBinary&) = delete;
  HostBinary& operator=(const HostBinary&) = delete;
  ~HostBinary() { munmap(const_cast<char*>(data_.data()), data_.size()); }

  [[nodiscard]] bool has_kernels() const { return !section(".nv_fatbin").empty(); }
  /// It takes the runtime's functions from a shared library, or is that library.
  [[nodiscard]] bool shares_runtime() const { return names(".dynstr", registering_function); }
  /// It has the static runtime, and the names of its functions.
  [[nodiscard]] bool has_named_runtime() const {
    return !shares_runtime() && names(".strtab", registering_function);
  }
  /// Of all its kernels, as they were compiled. This is FNV-1a, as the result is stored.
  [[nodiscard]] std::uint64_t device_code_hash() const {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char byte : section(".nv_fatbin")) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    return hash;
  }

  /// Calls `visit(name, address)` for each function that it defines.
  template <class Visit>
  void for_each_function(const Visit& visit) const {
    const std::string_view strings = section(".strtab");
    for (const Elf64_Sym& symbol : items_in<Elf64_Sym>(section(".symtab"))) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF) {
        visit(text_at(strings, symbol.st_name), symbol.st_value);
      }
    }
  }

 private:
  /// With the zero that ends it, as longer names start the same.
  static constexpr std::string_view registering_function{"__cudaRegisterFatBinary\0", 24};

  static std::string_view part_of(std::string_view all, std::uint64_t offset, std::uint64_t size) {
    return offset <= all.size() ? all.substr(offset, size) : std::string_view();
  }
  static std::string_view text_at(std::string_view strings, std::uint64_t offset) {
    const std::string_view rest = part_of(strings, offset, strings.size());
    return rest.substr(0, rest.find('\0'));
  }
  template <class Item>
  static std::span<const Item> items_in(std::string_view bytes) {
    return {reinterpret_cast<const Item*>(bytes.data()), bytes.size() / sizeof(Item)};
  }

  [[nodiscard]] bool names(std::string_view strings, std::string_view name) const {
    return section(strings).find(name) != std::string_view::npos;
  }

  [[nodiscard]] std::string_view section(std::string_view name) const {
    if (data_.size() < sizeof(Elf64_Ehdr) || !data_.starts_with(ELFMAG "\2")) {
      return {};
    }
    const Elf64_Ehdr& file = items_in<Elf64_Ehdr>(data_)[0];
    const auto headers =
        items_in<Elf64_Shdr>(part_of(data_, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr)));
    const auto contents = [&](const Elf64_Shdr& header) {
      return part_of(data_, header.sh_offset, header.sh_size);
    };
    for (const Elf64_Shdr& header : headers) {
      if (file.e_shstrndx < headers.size() &&
          text_at(contents(headers[file.e_shstrndx]), header.sh_name) == name) {
        return contents(header);
      }
    }
    return {};
  }

  std::string_view data_;
};

}  // namespace smfit::recorder
