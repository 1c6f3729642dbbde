#include "read/fatbin.hpp"

#include <bit>

#include "kernels/target.hpp"
#include "read/magic.hpp"

namespace smfit::inspect {
namespace {

constexpr std::uint64_t container_header_bytes = 16;
constexpr std::uint16_t container_version = 1;
constexpr std::uint16_t entry_version = 0x0101;

/// Offsets within an entry's header.
namespace entry_field {
constexpr std::uint64_t kind = 0;
constexpr std::uint64_t version = 2;
constexpr std::uint64_t header_bytes = 4;
constexpr std::uint64_t padded_bytes = 8;
constexpr std::uint64_t compressed_bytes = 16;
constexpr std::uint64_t sm_number = 28;
constexpr std::uint64_t flags = 40;
constexpr std::uint64_t unpacked_bytes = 56;
}  // namespace entry_field

namespace entry_flag {
constexpr std::uint64_t lz4 = 0x2000;
constexpr std::uint64_t zstd = 0x8000;
constexpr std::uint64_t specific_target = 0x100000;
constexpr std::uint64_t family_target = 0x200000;
}  // namespace entry_flag

CodeKind entry_kind(std::uint16_t kind) {
  switch (kind) {
    case 1: return CodeKind::ptx;
    case 2: return CodeKind::cubin;
    case 8: return CodeKind::lto_ir;
    default: break;
  }
  // NVIDIA gives each new kind a bit of its own.
  if (!std::has_single_bit(kind)) {
    throw InputError(fmt::format("damaged: a fat binary holds code of kind {}", kind));
  }
  return CodeKind::other;
}

TargetSuffix entry_suffix(std::uint64_t flags) {
  if ((flags & entry_flag::specific_target) != 0) {
    return TargetSuffix::specific;
  }
  return (flags & entry_flag::family_target) != 0 ? TargetSuffix::family : TargetSuffix::none;
}

CodeImage parse_entry(const Bytes& header, const Bytes& payload) {
  const auto flags = header.read<std::uint64_t>(entry_field::flags);
  CodeImage image;
  image.kind = entry_kind(header.read<std::uint16_t>(entry_field::kind));
  image.target = target_from_sm_number(header.read<std::uint32_t>(entry_field::sm_number),
                                       entry_suffix(flags));
  image.payload = payload.view();
  image.unpacked_bytes = payload.size();
  if ((flags & (entry_flag::lz4 | entry_flag::zstd)) != 0) {
    image.compression = (flags & entry_flag::lz4) != 0 ? Compression::lz4 : Compression::zstd;
    // The decoders refuse the padding after the data.
    const auto exact_bytes = header.read<std::uint32_t>(entry_field::compressed_bytes);
    image.payload = payload.slice(0, exact_bytes, "compressed code").view();
    image.unpacked_bytes = header.read<std::uint64_t>(entry_field::unpacked_bytes);
  }
  return image;
}

}  // namespace

bool starts_with_fatbin(const Bytes& region) {
  return region.view().starts_with(fatbin_magic) && region.holds(0, container_header_bytes + 4) &&
         region.read<std::uint16_t>(4) == container_version &&
         region.read<std::uint16_t>(6) == container_header_bytes &&
         region.read<std::uint16_t>(container_header_bytes + entry_field::version) == entry_version;
}

Module parse_fatbin(const Bytes& region, std::uint64_t offset) {
  const Bytes header = region.slice(offset, container_header_bytes, "a fat binary's header");
  if (!header.view().starts_with(fatbin_magic) ||
      header.read<std::uint16_t>(6) != container_header_bytes) {
    throw InputError(fmt::format("damaged: no fat binary starts at offset {}", offset));
  }
  if (const auto version = header.read<std::uint16_t>(4); version != container_version) {
    throw InputError(fmt::format("a fat binary has version {}; smfit knows only version {}",
                                 version, container_version));
  }
  const Bytes entries =
      region.slice(offset + header.size(), header.read<std::uint64_t>(8), "a fat binary");

  Module module;
  module.data = region.slice(offset, header.size() + entries.size(), "a fat binary").view();
  for (std::uint64_t at = 0; at < entries.size();) {
    const Bytes entry = entries.slice(
        at, entries.read<std::uint32_t>(at + entry_field::header_bytes), "an entry's header");
    const Bytes payload = entries.slice(
        at + entry.size(), entry.read<std::uint64_t>(entry_field::padded_bytes), "an entry's code");
    module.images.push_back(parse_entry(entry, payload));
    at += entry.size() + payload.size();
  }
  return module;
}

}  // namespace smfit::inspect
