// What smfit::cuda::configure costs, the first time and again, beside the runtime's own choice.
#include <fmt/format.h>

#include <smfit/cuda.hpp>

#include "benchmarks/median_time.hpp"
#include "cuda/kernels.hpp"

namespace {

template <class Call>
double microseconds_of(int calls, const Call& call) {
  const auto repeat = [&] {
    for (int count = 0; count < calls; ++count) {
      call();
    }
  };
  return smfit::test::elapsed_ns(repeat) / 1000 / calls;
}

void print_costs() {
  namespace cuda = smfit::cuda;
  constexpr int side = 3008;
  constexpr int many = 200'000;
  const auto kernel = smfit::test::kernel_with_rows_along_x();
  float* matrix = nullptr;
  smfit::detail::check_cuda(cudaMalloc(reinterpret_cast<void**>(&matrix), sizeof(float)),
                            "cudaMalloc");
  const cuda::LaunchConfig own{dim3(side / 32, side / 8), dim3(32, 8)};
  const auto with_own = [&] {
    static_cast<void>(cuda::configure(kernel, own, matrix, side, side));
  };
  const auto with_problem = [&] {
    static_cast<void>(cuda::configure(kernel, {side, side}, {}, matrix, side, side));
  };
  const auto by_runtime = [&, blocks = 0]() mutable {
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reinterpret_cast<const void*>(kernel),
                                                  256, 0);
  };
  fmt::print("with its own launch: first {:.0f} us", microseconds_of(1, with_own));
  fmt::print(", again {:.3f} us\n", microseconds_of(many, with_own));
  fmt::print("with a problem: first {:.0f} us", microseconds_of(1, with_problem));
  fmt::print(", again {:.3f} us\n", microseconds_of(many, with_problem));
  fmt::print("one call of the occupancy API: {:.3f} us\n",
             microseconds_of(many, std::function(by_runtime)));
}

}  // namespace

int main() {
  try {
    print_costs();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
