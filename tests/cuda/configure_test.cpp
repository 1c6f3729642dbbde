#include <algorithm>

#include <smfit/cuda.hpp>

#include "cuda/kernels.hpp"
#include "gpu/device_buffer.hpp"
#include "support/catch.hpp"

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
  CHECK(std::ranges::count(sums, static_cast<float>(launches)) == std::ssize(sums));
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
