// Eight chunks have one block and grid. Only the last runs past the buffer, as the guard ignores
// the offset, so a recording that keeps the first few sets of arguments looks right.
#include "common.cuh"

__global__ void add_to_chunk(float* values, int offset, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) {
    values[offset + i] += 1;
  }
}

int main() {
  const int count = 8000;
  const int chunk = 1024;
  auto* values = device_zeros<float>(count);
  const dim3 block(256);
  const dim3 grid(chunk / 256);
  for (int offset = 0; offset < count; offset += chunk) {
    add_to_chunk<<<grid, block>>>(values, offset, chunk);
  }
  return cuda_exit_status();
}
