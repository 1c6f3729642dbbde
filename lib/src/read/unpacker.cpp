#include "read/unpacker.hpp"

#include <array>
#include <bit>
#include <new>

#include <lz4.h>
#include <zstd.h>

#include "read/bytes.hpp"
#include "read/cubin.hpp"
#include "read/limits.hpp"
#include "read/magic.hpp"

namespace smfit::inspect {

ZSTD_DCtx* Unpacker::decoder() {
  if (!decoder_) {
    decoder_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  }
  if (!decoder_) {
    throw std::bad_alloc();
  }
  return decoder_.get();
}

std::string_view Unpacker::unpack(const CodeImage& image) {
  if (image.compression == Compression::none) {
    return image.payload;
  }
  const std::uint64_t size = image.unpacked_bytes;
  if (size > max_cubin_bytes) {
    throw InputError(fmt::format("it would unpack to {} bytes, above the limit of {} MiB", size,
                                 max_cubin_bytes / mebibyte));
  }
  if (!buffer_ || size > capacity_) {
    buffer_.reset();                  // first, so that the two never add up
    capacity_ = std::bit_ceil(size);  // fresh pages are slow, so grow seldom
    buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  }

  const std::string_view packed = image.payload;
  if (image.compression == Compression::lz4) {
    const int packed_bytes = plausible(packed.size(), LZ4_MAX_INPUT_SIZE, "a compressed size");
    const auto room = static_cast<int>(size);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): packed_bytes is its size
    if (LZ4_decompress_safe(packed.data(), buffer_.get(), packed_bytes, room) != room) {
      throw InputError(fmt::format("damaged: its LZ4 data does not unpack to {} bytes", size));
    }
  } else {
    const std::size_t result =
        ZSTD_decompressDCtx(decoder(), buffer_.get(), size, packed.data(), packed.size());
    if (result != size) {
      throw InputError(
          fmt::format("damaged: its zstd data does not unpack to {} bytes ({})", size,
                      ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : "short"));
    }
  }
  return {buffer_.get(), size};
}

std::optional<CodeImage> Unpacker::cubin_in_frame(std::string_view data) {
  std::array<char, 64> start{};
  ZSTD_inBuffer input{data.data(), data.size(), 0};
  ZSTD_outBuffer output{start.data(), start.size(), 0};
  ZSTD_DCtx_reset(decoder(), ZSTD_reset_session_only);
  const std::string_view header(start.data(), start.size());
  if (ZSTD_isError(ZSTD_decompressStream(decoder(), &output, &input)) != 0 || !is_cubin(header)) {
    return std::nullopt;
  }
  const std::size_t frame_bytes = ZSTD_findFrameCompressedSize(data.data(), data.size());
  const auto unpacked_bytes = ZSTD_getFrameContentSize(data.data(), data.size());
  if (ZSTD_isError(frame_bytes) != 0 || unpacked_bytes == ZSTD_CONTENTSIZE_UNKNOWN) {
    throw InputError("a cubin is in a zstd frame that is damaged or does not state its size");
  }
  return CodeImage{CodeKind::cubin,
                   {cubin_capability(header)},
                   Compression::zstd,
                   data.substr(0, frame_bytes),
                   unpacked_bytes};
}

}  // namespace smfit::inspect
