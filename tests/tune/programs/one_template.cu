// Two lambdas go through one launcher, as in Kokkos, RAJA or CloverLeaf. They are two kernels that
// want different blocks, but there is only one launch to edit.
#include "common.cuh"

template <class Body>
__global__ void each_cell(int width, int height, Body body) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < width && y < height) {
    body(x, y);
  }
}

template <class Body>
void launch(int width, int height, Body body) {
  const dim3 block(8, 8);
  const dim3 grid((width + 7) / 8, (height + 7) / 8);
  each_cell<<<grid, block>>>(width, height, body);
}

int main() {
  const int side = 4096;
  const std::size_t count = std::size_t{side} * side;
  auto* steps = device_zeros<float>(count);
  auto* sums = device_zeros<float>(count);
  for (int step = 0; step < 10; ++step) {
    launch(side, side, [=] __device__(int x, int y) { steps[y * side + x] += 1; });
    launch(side, side, [=] __device__(int x, int y) { sums[x * side + y] += steps[x * side + y]; });
  }
  std::printf("sum %.0f\n", sum_on_host(sums, count));
  return cuda_exit_status();
}
