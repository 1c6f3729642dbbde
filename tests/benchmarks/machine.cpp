// The machine against the local GPU, on random integer kernels. It prints each step on which they
// disagree, and writes digests of the GPU's results, which tests/code replays.
//   bench_machine COUNT RESULTS.csv
#include <algorithm>
#include <fstream>

#include <smfit/cuda/check.hpp>

#include "code/random_kernels.hpp"
#include "libraries.hpp"

namespace {

using smfit::detail::check_cuda;
using smfit::test::RandomKernel;

std::vector<std::uint64_t> words_on_gpu(const RandomKernel& kernel) {
  const smfit::cuda::Library library(kernel.ptx);
  check_cuda(library.status(), "cudaLibraryLoadData");
  std::vector<std::uint64_t> words(kernel.words());
  const std::size_t bytes = words.size() * sizeof(std::uint64_t);
  void* out = nullptr;
  check_cuda(cudaMalloc(&out, bytes), "cudaMalloc");
  const std::unique_ptr<void, decltype(&cudaFree)> owner(out, cudaFree);
  check_cuda(cudaMemset(out, 0, bytes), "cudaMemset");
  const auto dims = [](const smfit::Dim3& size) {
    return dim3(static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
                static_cast<unsigned>(size.z));
  };
  void* arguments[] = {static_cast<void*>(&out)};
  check_cuda(cudaLaunchKernel(library.kernel("k"), dims(kernel.grid), dims(kernel.block), arguments,
                              0, nullptr),
             "cudaLaunchKernel");
  check_cuda(cudaMemcpy(words.data(), out, bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
  return words;
}

/// Returns how many disagree.
int compare_kernels(unsigned count, std::ostream& results) {
  cudaDeviceProp gpu{};
  check_cuda(cudaGetDeviceProperties(&gpu, 0), "cudaGetDeviceProperties");
  results << fmt::format("# Written by bench_machine on an {}.\nseed,ptx,results\n", gpu.name);
  int failures = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    const RandomKernel kernel = smfit::test::random_kernel(seed);
    const std::vector<std::uint64_t> real = words_on_gpu(kernel);
    const std::vector<std::uint64_t> own = words_on_machine(kernel);
    results << fmt::format("{},{},{}\n", seed, smfit::test::digest_of(kernel.ptx),
                           smfit::test::digest_of(real));
    if (const auto [theirs, ours] = std::ranges::mismatch(real, own); theirs != real.end()) {
      const auto index = static_cast<std::size_t>(theirs - real.begin());
      fmt::print("seed {}, thread {}: the GPU has {:#x} and the machine {:#x} after {}\n", seed,
                 index % kernel.threads(), *theirs, *ours, kernel.steps[index / kernel.threads()]);
      ++failures;
    }
  }
  fmt::print("{} of {} kernels disagree\n", failures, count);
  return failures;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::ofstream results(argc == 3 ? argv[2] : "");
    if (!results) {
      throw smfit::InputError("usage: bench_machine COUNT RESULTS.csv");
    }
    return compare_kernels(static_cast<unsigned>(std::stoul(argv[1])), results) == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
