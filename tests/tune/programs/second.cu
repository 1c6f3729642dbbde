// A second kernel shares the first one's `grid` and `block`, and has a fixed tile. Changing those
// variables breaks it.
#include "common.cuh"

__global__ void add_to_image(float* image, int width, int height) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < width && y < height) {
    image[y * width + x] += 1;
  }
}

__global__ void copy_tiles(float* copy, const float* image, int width, int height) {
  const int x = static_cast<int>(blockIdx.x * 8 + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * 8 + threadIdx.y);
  if (x < width && y < height) {
    copy[y * width + x] = image[y * width + x];
  }
}

void launch(float* image, int width, int height, float* copy) {
  const dim3 block(8, 8);
  const dim3 grid((width + 7) / 8, (height + 7) / 8);
  add_to_image<<<grid, block>>>(image, width, height);
  copy_tiles<<<grid, block>>>(copy, image, width, height);
}

int main() {
  const int width = 3840;
  const int height = 2160;
  const int count = width * height;
  auto* image = device_zeros<float>(count);
  auto* copy = device_zeros<float>(count);
  for (int step = 0; step < 10; ++step) {
    launch(image, width, height, copy);
  }
  std::printf("sum %.0f\n", sum_on_host(copy, count));
  return cuda_exit_status();
}
