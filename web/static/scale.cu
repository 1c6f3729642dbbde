__global__ void scale(float* values, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    values[i] *= 2;
  }
}
// Launched with n = 30000, as:
// scale<<<n / 1024, 1024>>>(values, n);
// The cure is to round the grid up:
// scale<<<(n + 1023) / 1024, 1024>>>(values, n);
