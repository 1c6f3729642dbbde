// The machine against the local GPU, on random integer kernels or on the instructions for matrices.
// It prints where they disagree, and writes digests of the GPU's results, which tests/code replays.
//   bench_machine COUNT|matrices RESULTS.csv
#include <algorithm>
#include <fstream>

#include <smfit/cuda/check.hpp>

#include "code/matrix_kernels.hpp"
#include "libraries.hpp"

namespace {

using smfit::detail::check_cuda;
using smfit::test::RandomKernel;

template <class Word>
std::vector<Word> words_on_gpu(const std::string& ptx, const smfit::Dim3& block,
                               const smfit::Dim3& grid, std::size_t count) {
  const smfit::cuda::Library library(ptx);
  check_cuda(library.status(), "cudaLibraryLoadData");
  std::vector<Word> words(count);
  const std::size_t bytes = words.size() * sizeof(Word);
  void* out = nullptr;
  check_cuda(cudaMalloc(&out, bytes), "cudaMalloc");
  const std::unique_ptr<void, decltype(&cudaFree)> owner(out, cudaFree);
  check_cuda(cudaMemset(out, 0, bytes), "cudaMemset");
  const auto dims = [](const smfit::Dim3& size) {
    return dim3(static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
                static_cast<unsigned>(size.z));
  };
  void* arguments[] = {static_cast<void*>(&out)};
  check_cuda(cudaLaunchKernel(library.kernel("k"), dims(grid), dims(block), arguments, 0, nullptr),
             "cudaLaunchKernel");
  check_cuda(cudaMemcpy(words.data(), out, bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
  return words;
}

/// Returns how many disagree.
int compare_kernels(unsigned count, std::ostream& results) {
  results << "seed,ptx,results\n";
  int failures = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    const RandomKernel kernel = smfit::test::random_kernel(seed);
    const std::vector<std::uint64_t> real =
        words_on_gpu<std::uint64_t>(kernel.ptx, kernel.block, kernel.grid, kernel.words());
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

int compare_matrix_kernels(std::ostream& results) {
  results << "kernel,ptx,results\n";
  const std::vector<smfit::test::MatrixProbe> kernels = smfit::test::matrix_kernels();
  int failures = 0;
  for (const smfit::test::MatrixProbe& kernel : kernels) {
    const std::string real = kernel.digest(
        words_on_gpu<std::uint32_t>(kernel.ptx, {kernel.threads}, {kernel.blocks}, kernel.words()));
    results << fmt::format("{},{},{}\n", kernel.name, smfit::test::digest_of(kernel.ptx), real);
    if (real != kernel.digest(words_on_machine(kernel))) {
      fmt::print("they disagree on {}\n", kernel.name);
      ++failures;
    }
  }
  fmt::print("{} of {} kernels disagree\n", failures, kernels.size());
  return failures;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::ofstream results(argc == 3 ? argv[2] : "");
    if (!results) {
      throw smfit::InputError("usage: bench_machine COUNT|matrices RESULTS.csv");
    }
    cudaDeviceProp gpu{};
    check_cuda(cudaGetDeviceProperties(&gpu, 0), "cudaGetDeviceProperties");
    results << fmt::format("# Written by bench_machine on an {}.\n", gpu.name);
    const int failures = argv[1] == std::string_view("matrices")
                             ? compare_matrix_kernels(results)
                             : compare_kernels(static_cast<unsigned>(std::stoul(argv[1])), results);
    return failures == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
