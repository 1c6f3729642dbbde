// What real kernels use beyond plain arithmetic. It is compiled both optimised and with -G.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda_pipeline.h>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

namespace cg = cooperative_groups;

#define KERNEL extern "C" __global__ void
#define INDEX static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)

struct Span {
  float* data;
  int size;
};

__device__ __noinline__ void double_within(Span span, int2 place) {
  if (place.x < span.size) {
    span.data[place.x] *= place.y;
  }
}

KERNEL calls_with_structs(float* x, int n) {
  double_within({x, n}, make_int2(INDEX, 2));
}

KERNEL through_the_stack(float* y, int w, int h, int axis) {
  const int at[2] = {INDEX, static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
  if (at[axis] < w && at[1 - axis] < h) {
    y[at[1 - axis] * w + at[axis]] += 1;
  }
}

KERNEL gather(float* out, const float* in, const int* places, int n) {
  if (INDEX < n) {
    out[INDEX] = in[__ldg(places + INDEX)];
  }
}

KERNEL cub_sum_of_128(int* total, const int* in, int n) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  const int sum = Reduce(storage).Sum(INDEX < n ? in[INDEX] : 0);
  if (threadIdx.x == 0) {
    atomicAdd(total, sum);
  }
}

KERNEL cub_scan_of_128(int* out, const int* in, int n) {
  using Scan = cub::BlockScan<int, 128>;
  __shared__ Scan::TempStorage storage;
  int value = INDEX < n ? in[INDEX] : 0;
  Scan(storage).InclusiveSum(value, value);
  if (INDEX < n) {
    out[INDEX] = value;
  }
}

KERNEL tile_sum(float* total, const float* in, int n) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto k = static_cast<int>(cg::this_grid().thread_rank());
  const float sum = cg::reduce(warp, k < n ? in[k] : 0.0F, cg::plus<float>());
  if (warp.thread_rank() == 0) {
    atomicAdd(total, sum);
  }
}

KERNEL texture_to_surface(cudaTextureObject_t in, cudaSurfaceObject_t out, int w, int h) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) {
    surf2Dwrite(tex2D<float>(in, x + 0.5F, y + 0.5F), out, x * 4, y);
  }
}

// Right up to 256 threads.
KERNEL staged_copy(float* out, const float* in) {
  __shared__ float stage[256];
  __pipeline_memcpy_async(&stage[threadIdx.x], &in[INDEX], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[INDEX] = stage[threadIdx.x ^ 1];
}

KERNEL waits_for_256(float* out) {
  asm volatile("bar.sync 1, 256;" ::: "memory");
  out[INDEX] = 1;
}

KERNEL calls_by_pointer(float* out, float (*function)(float)) {
  out[INDEX] = function(out[INDEX]);
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
