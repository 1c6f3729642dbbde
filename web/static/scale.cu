extern "C" __global__ void scale(float* values, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) {
    values[i] *= 2;
  }
}
// With n = 30000:  scale<<<n / 1024, 1024>>>(values, n);
