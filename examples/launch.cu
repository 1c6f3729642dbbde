// Lets smfit choose a kernel's launch: at once from its model, or by timing a few candidates.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <smfit/cuda.hpp>

constexpr int width = 3000;
constexpr int height = 2000;

__global__ void ramp(float* image) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) {
    image[y * width + x] = static_cast<float>(x + y);
  }
}

/// Launches the kernel on a cleared image, and returns whether it wrote every pixel.
bool fills_image(const char* label, const smfit::cuda::LaunchConfig& config, float* image) {
  std::printf("%s: block %ux%u, grid %ux%u\n", label, config.block.x, config.block.y, config.grid.x,
              config.grid.y);
  cudaMemset(image, 0xFF, sizeof(float) * width * height);
  ramp<<<config.grid, config.block>>>(image);
  std::vector<float> pixels(std::size_t{width} * height);
  bool is_right = cudaMemcpy(pixels.data(), image, sizeof(float) * pixels.size(),
                             cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int pixel = 0; is_right && pixel < width * height; ++pixel) {
    const int expected = pixel % width + pixel / width;
    is_right = pixels[static_cast<std::size_t>(pixel)] == static_cast<float>(expected);
  }
  return is_right;
}

int main() {
  float* image = nullptr;
  if (const cudaError_t status = cudaMalloc(&image, sizeof(float) * width * height)) {
    std::printf("Skipped: %s\n", cudaGetErrorString(status));
    return 77;
  }

  // Your own launch stays, unless another is shown to give the same result.
  const smfit::cuda::LaunchConfig own{dim3((width + 7) / 8, (height + 7) / 8), dim3(8, 8)};
  const smfit::cuda::LaunchConfig modelled = smfit::cuda::configure(ramp, own, image);
  const smfit::cuda::LaunchConfig timed = smfit::cuda::tune(ramp, own, nullptr, image);

  return fills_image("configure", modelled, image) && fills_image("tune", timed, image)
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
