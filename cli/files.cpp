#include "files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <random>

#include <fmt/format.h>
#include <unistd.h>

#include <smfit/error.hpp>

namespace smfit::cli {
namespace {

namespace fs = std::filesystem;

std::error_code write_directly(const fs::path& path, const char* mode, std::string_view content) {
  std::FILE* file = std::fopen(path.string().c_str(), mode);
  if (file == nullptr) {
    return {errno, std::generic_category()};
  }
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  return std::fclose(file) == 0 && written ? std::error_code{}
                                           : std::error_code{errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, std::string_view content) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);  // keeps a symbolic link a link
  if (error) {
    return error;
  }
  const fs::path temporary =
      target.parent_path() / fmt::format(".smfit-{:08x}.tmp", std::random_device{}());
  error = write_directly(temporary, "wbx", content);
  std::error_code ignored;
  if (!error && fs::exists(target, ignored)) {
    fs::permissions(temporary, fs::status(target, ignored).permissions(), error);
  }
  if (!error) {
    fs::rename(temporary, target, error);
  }
  fs::remove(temporary, ignored);
  return error;
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

bool is_descriptor(const fs::path& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" ||
         is_same_file(path.parent_path(), "/dev/fd");
}

/// Pages and charts are the only files that reading a directory is sure to pass over.
bool is_read_with(const fs::path& path, const std::string& input) {
  std::error_code ignored;
  const fs::path file = fs::canonical(path, ignored);
  if (is_same_file(file, input == "-" ? "/dev/stdin" : input)) {
    return true;
  }
  if (file.extension() == ".html" || file.extension() == ".svg") {
    return false;
  }
  for (fs::path folder = file; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_same_file(folder, input)) {
      return true;
    }
  }
  // The two files of a Triton entry.
  return (file.extension() == ".json" || file.extension() == ".cubin") &&
         is_same_file(file, fs::path(input).replace_extension(file.extension()));
}

}  // namespace

void check_output_path(const std::string& path, const std::vector<std::string>& input_paths) {
  if (path.starts_with('-')) {
    throw InputError(fmt::format(
        "it needs a file to write, not '{0}'; say ./{0} for that name, or /dev/stdout", path));
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (!fs::is_regular_file(status)) {
    return;
  }
  if (std::ranges::any_of(input_paths, [&](auto& input) { return is_read_with(path, input); })) {
    throw InputError(path + " is one of the inputs; name another file to write");
  }
  using enum fs::perms;
  if ((status.permissions() & (owner_write | group_write | others_write)) == none ||
      access(path.c_str(), W_OK) != 0) {
    throw InputError(path + ": cannot write: it is read-only");
  }
}

void check_path_of_kind(const std::string& path, std::string_view kind, std::string_view mark) {
  std::error_code ignored;
  const fs::path folder = fs::absolute(path).parent_path();
  if (fs::is_directory(path, ignored) ||
      (!fs::exists(path, ignored) && access(folder.c_str(), W_OK) != 0)) {
    throw InputError(path + ": cannot write a file there");
  }
  std::string start(100, ' ');
  if (fs::is_regular_file(path, ignored) && !is_descriptor(path) && !fs::is_empty(path, ignored) &&
      (std::ifstream(path).read(start.data(), std::ssize(start)),
       start.find(mark) == std::string::npos)) {
    throw InputError(path + " exists and is no " + std::string(kind) +
                     "; name another file to write");
  }
}

void check_chart_path(const std::string& path) {
  std::error_code ignored;
  const fs::path extension = fs::weakly_canonical(path, ignored).extension();
  if (!fs::is_regular_file(path, ignored) || is_descriptor(path) || extension == ".html" ||
      extension == ".htm" || extension == ".svg") {
    return;
  }
  std::string word;
  std::ifstream(path) >> std::setw(16) >> word;
  if (fs::file_size(path, ignored) > 0 && word != "<!DOCTYPE" && word != "<svg") {
    throw InputError(path + " exists, and is no page or chart; name another file to write");
  }
}

void write_file(const std::string& path, std::string_view content, const Console& console) {
  if (is_same_file(path, "/dev/stdout") || is_same_file(path, "/dev/stderr")) {
    (is_same_file(path, "/dev/stdout") ? console.out : console.err) << content;
  } else {
    write_file(path, content);
  }
}

void write_file(const std::string& path, std::string_view content) {
  std::error_code error;
  // Renaming over a device, a pipe or what a descriptor leads to would replace it.
  const bool is_stream = fs::is_other(fs::status(path, error)) ||
                         is_same_file(fs::path(path).parent_path(), "/dev/fd");
  error = is_stream ? write_directly(path, "ab", content) : write_and_rename(path, content);
  if (error) {
    throw InputError(fmt::format("{}: cannot write: {}", path, error.message()));
  }
}

}  // namespace smfit::cli
