#include <algorithm>

#include <smfit/cuda.hpp>

#include "cuda/kernels.hpp"
#include "gpu/device_buffer.hpp"
#include "regions.hpp"
#include "support/catch.hpp"
#include "trials.hpp"

namespace smfit::test {
namespace {

cudaError_t launch_counting(CountingKernel kernel, const cuda::LaunchConfig& config,
                            unsigned* count) {
  void* arguments[] = {static_cast<void*>(&count)};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), config.grid, config.block,
                          arguments, 0, nullptr);
}

unsigned threads_run(CountingKernel kernel, const cuda::LaunchConfig& config) {
  const gpu::DeviceBuffer<unsigned> counter(1);
  unsigned count = 0;
  REQUIRE(cudaMemset(counter.data(), 0, sizeof count) == cudaSuccess);
  REQUIRE(launch_counting(kernel, config, counter.data()) == cudaSuccess);
  REQUIRE(cudaMemcpy(&count, counter.data(), sizeof count, cudaMemcpyDeviceToHost) == cudaSuccess);
  return count;
}

bool lacks_clusters() {
  const bool lacks = cuda::current_device().architecture.max_cluster_blocks == 0;
  if (lacks) {
    skip("these kernels need compute capability 9.0");
  }
  return lacks;
}

}  // namespace

TEST_CASE("a kernel's attributes give its required cluster") {
  cudaFuncAttributes attributes{};
  CHECK(volume(cuda::to_kernel(attributes).required_cluster) == 0);
  attributes.requiredClusterWidth = attributes.requiredClusterHeight = 2;
  attributes.requiredClusterDepth = 1;
  CHECK(cuda::to_kernel(attributes).required_cluster == Dim3{2, 2, 1});
}

TEST_CASE("configure and tune launch each kernel once for each element", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  constexpr unsigned elements = 2 * 1024 * 30 * 7;
  const CountingKernels all = counting_kernels();
  const gpu::DeviceBuffer<unsigned> scratch(1);
  for (const CountingKernel kernel : {all.plain, all.block_128, all.block_5x3x2,
                                      all.block_64_in_pairs, all.in_pairs, all.clusters_up_to_4}) {
    const Request request{.power_of_two = kernel != all.block_5x3x2};
    CHECK(threads_run(kernel, cuda::configure(kernel, {elements}, request)) == elements);
    CHECK(cudaGetLastError() == cudaSuccess);
    const auto launch = [&](const cuda::LaunchConfig& config) {
      launch_counting(kernel, config, scratch.data());
    };
    CHECK(threads_run(kernel, cuda::tune(kernel, {elements}, launch, request)) == elements);
    const std::vector<cuda::TimedLaunch> timings =
        cuda::tune_with_timings(kernel, {elements}, launch);
    CHECK(std::ranges::is_sorted(timings, {}, &cuda::TimedLaunch::time_us));
    CHECK(timings.front().time_us > 0.5);
  }
}

TEST_CASE("configure refuses what the GPU would refuse", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  const CountingKernels all = counting_kernels();
  CHECK_THROWS_WITH(cuda::configure(all.clusters_up_to_4, {9999}, {.cluster = Dim3{8}}),
                    has_text("launch bound is 4 blocks"));
  CHECK_NOTHROW(cuda::configure(all.plain, {9999}, {.cluster = Dim3{8}}));
  CHECK_THROWS_WITH(cuda::configure(all.block_128, {9999}, {.block_x = 64}),
                    has_text("exactly 128"));
  CHECK(launch_counting(all.block_128, {1, 256}, nullptr) == cudaErrorInvalidValue);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
}

#ifdef SMFIT_READS_OWN_CODE
TEST_CASE("configure and tune read the running program's own code", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  int side = 3000;
  const gpu::DeviceBuffer<float> matrix(std::vector<float>(9'000'000));
  float* data = matrix.data();
  CHECK(cuda::configure(kernel_wired_to_16x16(), {side, side}).block.x == 16);
  CHECK(cuda::configure(kernel_wired_to_16x16(), {side, side}).block.y == 16);
  const MatrixKernel strided = kernel_with_rows_along_x();
  CHECK(cuda::configure(strided, {side, side}, {}, data, side, side).block.x <= 4);

  int launches = 0;
  const auto launch = [&](const cuda::LaunchConfig& config) {
    void* arguments[] = {static_cast<void*>(&data), &side, &side};
    ++launches;
    cudaLaunchKernel(reinterpret_cast<const void*>(strided), config.grid, config.block, arguments,
                     0, nullptr);
  };
  CHECK(cuda::tune(strided, {side, side}, launch, {}, nullptr, data, side, side).block.x <= 4);
  const int first_launches = launches;
  CHECK(cuda::tune(strided, {side, side}, launch, {}, nullptr, data, side, side).block.x <= 4);
  CHECK(launches == first_launches);
  std::vector<float> sums(9'000'000);
  REQUIRE(cudaMemcpy(sums.data(), data, sums.size() * sizeof(float), cudaMemcpyDeviceToHost) ==
          cudaSuccess);
  CHECK(std::ranges::count(sums, 0.0F) == std::ssize(sums));  // it was restored
}

TEST_CASE("the caller's own launch stays unless another gives its result", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  const int side = 3008;
  const gpu::DeviceBuffer<float> matrix(std::vector<float>(std::size_t{side} * side));
  const MatrixKernel strided = kernel_with_rows_along_x();
  const cuda::LaunchConfig own{dim3(side / 32, side / 8), dim3(32, 8)};
  for (const cuda::LaunchConfig& config :
       {cuda::configure(strided, own, matrix.data(), side, side),
        cuda::tune(strided, own, nullptr, matrix.data(), side, side)}) {
    CHECK(config.block.x <= 8);
    CHECK(config.verdict == Verdict::ok);
  }
  std::vector<float> sums(std::size_t{side} * side);
  REQUIRE(cudaMemcpy(sums.data(), matrix.data(), sums.size() * sizeof(float),
                     cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(std::ranges::count(sums, 0.0F) == std::ssize(sums));
  const cuda::LaunchConfig wired{dim3(side / 16, side / 16), dim3(16, 16)};
  CHECK(cuda::configure(kernel_wired_to_16x16(), wired, matrix.data(), side, side).block.y == 16);
  const cuda::LaunchConfig too_few{dim3(2, 2), dim3(32, 8)};
  const cuda::LaunchConfig judged = cuda::configure(strided, too_few, matrix.data(), side, side);
  CHECK(judged.verdict == Verdict::wrong);
  CHECK_THAT(judged.notes.at(0).message, has_text("never written"));
}

TEST_CASE("tune does not try a kernel whose writes it cannot take back", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  const int side = 1024;
  const cuda::LaunchConfig own{dim3(side / 32, side / 8), dim3(32, 8)};
  const auto why_kept = [&](MatrixKernel kernel, float* matrix) {
    const cuda::LaunchConfig config = cuda::tune(kernel, own, nullptr, matrix, side, side);
    CHECK(config.block.x == 32);
    return config.notes.empty() ? "" : config.notes.back().message;
  };
  const gpu::DeviceBuffer<float> matrix(std::vector<float>(std::size_t{side} * side));
  CHECK_THAT(why_kept(kernel_that_counts_launches(), matrix.data()), has_text("variable"));
  float* pinned = nullptr;
  REQUIRE(cudaMallocHost(reinterpret_cast<void**>(&pinned), sizeof(float) * side * side) ==
          cudaSuccess);
  *pinned = 0;
  CHECK_THAT(why_kept(kernel_with_rows_along_x(), pinned), has_text("host memory"));
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(*pinned == 0);
  cudaFreeHost(pinned);
}

TEST_CASE("a pointer leads to its whole allocation, and to no other", "[gpu]") {
  const gpu::DeviceBuffer<std::byte> small(1000);
  const gpu::DeviceBuffer<std::byte> next(1024);
  const gpu::DeviceBuffer<std::byte> large(3'000'001);
  int on_host = 0;
  const std::vector<cuda::Region> regions = cuda::regions_holding(std::vector<void*>{
      small.data() + 999, &on_host, large.data() + 7, nullptr, large.data(), next.data()});
  REQUIRE(regions.size() == 3);
  CHECK((regions[0].start == small.data() && regions[1].start == large.data() &&
         regions[2].start == next.data()));
  CHECK(regions[0].bytes == 1000);
  CHECK(regions[1].bytes == 3'000'001);
  CHECK(regions[2].bytes == 1024);
}

TEST_CASE("trials notice one byte anywhere, and put it back", "[gpu]") {
  constexpr std::size_t bytes = 5'000'003;
  const gpu::DeviceBuffer<char> buffer(std::vector<char>(bytes + 1));
  char* const start = buffer.data() + GENERATE(0, 1);
  std::vector<cuda::Contender> contenders;
  for (const std::size_t place :
       {std::size_t{5}, std::size_t{5}, std::size_t{0}, bytes / 2, bytes - 1}) {
    contenders.push_back(
        {[=] { return cudaMemsetAsync(start + 5, 1, 1), cudaMemsetAsync(start + place, 1, 1); }});
  }
  const cuda::Trials trials =
      cuda::run_trials({{reinterpret_cast<std::byte*>(start), bytes}}, contenders, {});
  for (std::size_t index = 0; index < contenders.size(); ++index) {
    CHECK(trials.results[index].same_output == (index < 2));
  }
  std::vector<char> left(bytes);
  REQUIRE(cudaMemcpy(left.data(), start, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(std::ranges::count(left, 0) == bytes);
}
#endif

TEST_CASE("tune refuses a capture, and names an earlier error as earlier", "[gpu]") {
  if (lacks_clusters()) {
    return;
  }
  const CountingKernels all = counting_kernels();
  const auto never = [](const cuda::LaunchConfig& /*config*/) { FAIL("it launched"); };
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_THROWS_WITH(cuda::tune(all.plain, {777}, never, {}, stream), has_text("stream capture"));
  CHECK_NOTHROW(cuda::configure(all.plain, {777}));
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);

  REQUIRE(launch_counting(all.plain, {1, 2048}, nullptr) != cudaSuccess);
  CHECK_THROWS_WITH(cuda::tune(all.plain, {778}, never), has_text("an earlier CUDA call"));
  CHECK(cudaGetLastError() != cudaSuccess);
}

}  // namespace smfit::test
