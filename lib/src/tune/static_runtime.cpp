#include "tune/static_runtime.hpp"

#include <filesystem>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "host_binary.hpp"
#include "tune/program.hpp"

namespace smfit::tuning {
namespace {

constexpr std::string_view shared_runtime_remedy =
    "link it with `nvcc -cudart shared`, in CMake with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared";

/// The likeliest first.
std::vector<std::filesystem::path> toolkit_roots() {
  namespace fs = std::filesystem;
  std::vector<fs::path> roots;
  std::error_code error;
  if (const fs::path nvcc = fs::canonical(path_of("nvcc"), error); !error) {
    roots.push_back(nvcc.parent_path().parent_path());
  }
  for (const char* const name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* const root = std::getenv(name); root != nullptr && *root == '/') {
      roots.emplace_back(root);
    }
  }
  for (const char* const folder : {"/usr/local", "/opt"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().filename().string().starts_with("cuda")) {
        roots.push_back(entry.path());
      }
    }
  }
  return roots;
}

}  // namespace

void prepare_for_static_runtime(const std::string& program, recorder::Board& board) {
  const recorder::HostBinary binary(path_of(program).c_str());
  if (binary.has_kernels() && !binary.shares_runtime() && !recorder::can_redirect_runtime) {
    throw InputError(
        fmt::format("{} has the static CUDA runtime, which smfit can watch only on x86-64; {}",
                    program, shared_runtime_remedy));
  }
  if (binary.has_kernels() && !binary.shares_runtime() && !binary.has_named_runtime()) {
    throw InputError(fmt::format(
        "{} has the static CUDA runtime and is stripped, so its launches cannot be seen; {}",
        program, stripped_runtime_remedy));
  }
  std::vector<recorder::Slice<char>> folders;
  for (const std::filesystem::path& root : toolkit_roots()) {
    folders.insert(folders.end(),
                   {board.store((root / "lib64").string()), board.store((root / "lib").string())});
  }
  board.runtime_folders = board.store(folders);
}

std::string why_runtime_unseen(recorder::Board& board) {
  const auto [module, library] = board.unseen_runtime;
  if (module.count == 0) {
    return "";
  }
  return library.count > 0
             ? fmt::format(
                   "{} has the static CUDA runtime. To see its launches smfit needs a {} that is "
                   "at least as new, and no other runtime in the process. Put its folder in "
                   "LD_LIBRARY_PATH, or {}",
                   board.text(module), board.text(library), shared_runtime_remedy)
             : fmt::format(
                   "{} has the static CUDA runtime, which smfit could not redirect on this system; "
                   "to see its launches, {}",
                   board.text(module), shared_runtime_remedy);
}

}  // namespace smfit::tuning
