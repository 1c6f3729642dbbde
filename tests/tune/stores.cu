// Kernels that store each type, in the ways that nvcc spells them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct IndexedValue {
  int index;
  float value;
};

struct PaddedIndex {
  int index;
  const float* table;
};

__device__ inline unsigned global_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" {

__global__ void floats(float* out, const float* in) {
  out[global_index()] = in[global_index()] > 0 ? 3 * in[global_index()] : 0;
}

__global__ void float_sum(float* out, const float* in) {
  atomicAdd(out + global_index() % 2, in[global_index()]);
}

__global__ void doubles(double* out, const float* in) {
  out[global_index()] = 0.1 * in[global_index()];
}

__global__ void integers(int* out, const float* in) {
  out[global_index()] = static_cast<int>(3 * in[global_index()]);
}

__global__ void pixels(uchar4* out, const float* in) {
  const auto red = static_cast<unsigned char>(255 * in[global_index()]);
  out[global_index()] = {red, 1, 2, 64};
}

__global__ void halves(__half* out, const float* in) {
  out[global_index()] = __float2half(3 * in[global_index()]);
}

__global__ void packed_bfloats(__nv_bfloat162* out, const float* in) {
  out[global_index()] = __floats2bfloat162_rn(3 * in[global_index()], in[0]);
}

__global__ void indexed_values(IndexedValue* out, const float* in) {
  out[global_index()] = {static_cast<int>(in[0]), 3 * in[global_index()]};
}

__global__ void look_up(float* out, PaddedIndex where) {
  out[global_index()] = where.table[where.index];
}

__global__ void through_table(float** out, const float* in) {
  out[blockIdx.x][threadIdx.x] = in[global_index()];
}
}
