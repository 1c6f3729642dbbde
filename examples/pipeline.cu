// A program to try `smfit tune` on: it blurs an image, brightens it, and sums each row.
//   nvcc -g -arch=sm_90 pipeline.cu -o pipeline && smfit tune --patch tuned.patch -- ./pipeline
#include <cmath>
#include <cstdio>
#include <vector>

#ifndef BLOCK
#define BLOCK 32
#endif

__global__ void blur(float* out, const float* in, int width, int height) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
    const int at = y * width + x;
    out[at] = (in[at - width] + in[at - 1] + in[at] + in[at + 1] + in[at + width]) / 5;
  }
}

__global__ void brighten(float* image, int pixels, float gain) {
  const int at = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (at < pixels) {
    image[at] *= gain;
  }
}

__global__ void sum_rows(float* sums, const float* image, int width) {
  __shared__ float parts[BLOCK];
  float sum = 0;
  for (unsigned x = threadIdx.x; x < static_cast<unsigned>(width); x += BLOCK) {
    sum += image[blockIdx.x * static_cast<unsigned>(width) + x];
  }
  parts[threadIdx.x] = sum;
  for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = parts[0];
  }
}

int main() {
  constexpr int width = 3840;
  constexpr int height = 2160;
  constexpr int pixels = width * height;
  std::vector<float> values(pixels);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = static_cast<float>(at % 251);
  }
  float* frame = nullptr;
  float* image = nullptr;
  float* sums = nullptr;
  cudaMalloc(&frame, pixels * sizeof(float));
  cudaMalloc(&image, pixels * sizeof(float));
  cudaMalloc(&sums, height * sizeof(float));
  cudaMemcpy(frame, values.data(), pixels * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(image, 0, pixels * sizeof(float));

  for (int round = 0; round < 100; ++round) {
    blur<<<dim3(width / 8, height / 8), dim3(8, 8)>>>(image, frame, width, height);
    brighten<<<(pixels + 127) / 128, 128>>>(image, pixels, 1.1F);
    sum_rows<<<height, BLOCK>>>(sums, image, width);
  }

  if (const cudaError_t status =
          cudaMemcpy(values.data(), sums, height * sizeof(float), cudaMemcpyDeviceToHost)) {
    std::printf("%s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("The middle row sums to %.0f\n", values[height / 2]);
}
