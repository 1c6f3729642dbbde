#include <cstdio>
#include <string_view>

#include "gpu/local_gpu.hpp"
#include "support/catch.hpp"

/// CMake writes it, with Catch2's own code.
int run_catch(int argc, char** argv);

namespace smfit::test {
namespace {

bool has_skipped = false;

}  // namespace

void skip(const std::string& reason) {
  std::printf("Skipped: %s\n", reason.c_str());
  has_skipped = true;
}

}  // namespace smfit::test

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  try {
    if (argc > 1 && std::string_view(argv[1]).starts_with("[gpu]")) {
      static_cast<void>(smfit::gpu::local_environment().local_gpu(0, {}));
    }
  } catch (const smfit::GpuError& error) {
    smfit::test::skip(error.what());
    return skipped;
  }
  // Catch2 2.13 returns its count of failures, which could be mistaken for a skip.
  if (run_catch(argc, argv) != 0) {
    return 1;
  }
  return smfit::test::has_skipped ? skipped : 0;
}
