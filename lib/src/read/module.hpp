// The device code in a binary, located but not yet unpacked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/inspect.hpp>

namespace smfit::inspect {

enum class CodeKind { cubin, ptx, lto_ir, other };
enum class Compression { none, lz4, zstd };

/// One compilation of a module.
struct CodeImage {
  CodeKind kind = CodeKind::cubin;
  CodeTarget target;
  Compression compression = Compression::none;
  std::string_view payload;
  std::uint64_t unpacked_bytes = 0;
};

/// What the driver loads as a whole: a fat binary, from which it picks an image, or a lone cubin.
struct Module {
  std::string_view data;
  /// A lone cubin's target lacks its suffix until the cubin is parsed.
  bool lone_cubin = false;
  bool shipped = false;  ///< see parse_cubin
  std::string member;
  std::vector<CodeImage> images;
};

/// The modules of a binary, in file order. They point into `data`.
[[nodiscard]] std::vector<Module> find_modules(std::string_view data);

/// The modules that -rdc=true leaves for the device linker, which keeps none of their PTX.
[[nodiscard]] std::vector<Module> find_relocatable_modules(std::string_view data);

}  // namespace smfit::inspect
