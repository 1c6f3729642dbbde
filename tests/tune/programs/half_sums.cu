// One kernel adds into two floats with atomics, and a second scales by them into halves. The last
// bits of both vary from run to run, so asking for equal bits, or comparing the halves as floats,
// loses the gain.
#include <cuda_fp16.h>

#include "common.cuh"

__global__ void sum_powers(float* sums, const float* values, int count) {
  const int stride = static_cast<int>(gridDim.x * blockDim.x);
  float sum = 0;
  float squares = 0;
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < count; i += stride) {
    sum += values[i];
    squares += values[i] * values[i];
  }
  atomicAdd(&sums[0], sum);
  atomicAdd(&sums[1], squares);
}

__global__ void normalize(__half* scaled, const float* values, const float* sums, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    scaled[i] = __float2half(values[i] * rsqrtf(sums[1] / static_cast<float>(count)));
  }
}

void launch_sums(float* sums, const float* values, int count) {
  const dim3 block(64);
  const dim3 grid(128);
  sum_powers<<<grid, block>>>(sums, values, count);
}

void launch_normalize(__half* scaled, const float* values, const float* sums, int count) {
  const dim3 block(64);
  const dim3 grid((count + 63) / 64);
  normalize<<<grid, block>>>(scaled, values, sums, count);
}

int main() {
  const int count = 1 << 23;
  std::vector<float> samples(count);
  for (float& sample : samples) {
    sample = 1 + static_cast<float>(next_random() % 1000) / 1000;
  }
  const float* values = to_device(samples);
  auto* sums = device_zeros<float>(2);
  auto* scaled = device_zeros<__half>(count);
  for (int step = 0; step < 10; ++step) {
    cudaMemset(sums, 0, 2 * sizeof(float));
    launch_sums(sums, values, count);
    launch_normalize(scaled, values, sums, count);
  }
  // They are near 1.4995, 2.3318 and 0.9820, far from where their rounding would change.
  const std::vector<float> powers = to_host(sums, 2);
  std::printf("mean %.2f, mean square %.2f, scaled mean %.2f\n", powers[0] / count,
              powers[1] / count, sum_on_host(scaled, count) / count);
  return cuda_exit_status();
}
