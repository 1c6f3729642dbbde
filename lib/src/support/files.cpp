#include "support/files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <system_error>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "support/text.hpp"

namespace smfit {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

}  // namespace

std::string read_file(const std::string& path, std::size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string content;
  std::array<char, 16384> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (content.size() > max_bytes) {
      throw InputError(fmt::format("{}: larger than the limit of {}", path,
                                   text::bytes(static_cast<std::int64_t>(max_bytes))));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(
        fmt::format("{}: cannot read: {}", path, std::generic_category().message(errno)));
  }
  return content;
}

const std::string& FileHashes::of(const std::string& path) {
  const auto [known, is_new] = hashes_.try_emplace(path);
  std::error_code ignored;
  if (const File file(is_new && std::filesystem::is_regular_file(path, ignored)
                          ? std::fopen(path.c_str(), "rb")
                          : nullptr);
      file) {
    std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a; recordings store it
    std::array<unsigned char, 16384> chunk{};
    while (std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
      for (const unsigned char byte :
           std::span(chunk).first(std::fread(chunk.data(), 1, chunk.size(), file.get()))) {
        hash = (hash ^ byte) * 0x100000001B3;
      }
    }
    known->second = fmt::format("{:016x}", hash);
  }
  return known->second;
}

void naming_memory_faults(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::bad_alloc&) {
    throw InputError(display_name(path) + ": ran out of memory while reading it");
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) {
      throw;
    }
    throw InputError(display_name(path) + ": ran out of memory or threads while reading it");
  }
}

}  // namespace smfit
