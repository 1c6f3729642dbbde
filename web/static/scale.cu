__global__ void scale(float* values, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    values[i] *= 2;
  }
}
// Launched with n = 30000, as:
// scale<<<n / 1024, 1024>>>(values, n);
