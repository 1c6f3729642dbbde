#include "runtime.hpp"

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace smfit::recorder {
namespace {

Board* map_board() {
  const char* const path = std::getenv(board_variable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) {
    return nullptr;
  }
  void* const start = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (start == MAP_FAILED) {
    return nullptr;
  }
  madvise(start, sizeof(Board), MADV_DONTDUMP);
  return static_cast<Board*>(start);
}

}  // namespace

std::vector<std::string> loaded_libraries(std::string_view part) {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  std::erase_if(paths, [&](const std::string& path) {
    return path.find(part, path.rfind('/') + 1) == std::string::npos;
  });
  return paths;
}

const link_map* owner_of(const void* address) {
  Dl_info symbol{};
  void* owner = nullptr;
  return dladdr1(address, &symbol, &owner, RTLD_DL_LINKMAP) == 0
             ? nullptr
             : static_cast<const link_map*>(owner);
}

std::string module_of(const void* address) {
  const link_map* const owner = owner_of(address);
  std::error_code ignored;
  return owner == nullptr ? ""
                          : std::filesystem::canonical(
                                *owner->l_name != '\0' ? owner->l_name : "/proc/self/exe", ignored);
}

Board* board() {
  static Board* const mapped = map_board();
  return mapped;
}

void* runtime_function(const char* name) {
  // Python loads its modules' libraries out of sight of a preloaded one.
  if (dlsym(RTLD_NEXT, "cudaGetLastError") == nullptr) {
    if (const std::vector<std::string> runtimes = loaded_libraries("libcudart");
        !runtimes.empty()) {
      dlopen(runtimes[0].c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    }
  }
  if (board() != nullptr) {
    board()->saw_runtime = true;
  }
  return dlsym(RTLD_NEXT, name);
}

Unnoticed::Unnoticed() {
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    held_error = error;
  }
  cudaThreadExchangeStreamCaptureMode(&mode_);
}

Unnoticed::~Unnoticed() {
  cudaThreadExchangeStreamCaptureMode(&mode_);
  static_cast<void>(cudaGetLastError());
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) != cudaSuccess ||
         status != cudaStreamCaptureStatusNone;
}

}  // namespace smfit::recorder
