// Kernels whose faults hide from a run on made-up memory, in one order. None may be proved right.
#include <cstdio>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void

__device__ char g0[3];
__device__ char g1[4099];
__device__ char g2[3];

// With n = 0, every store lands 2^62 bytes past the buffer.
KERNEL wraps_far_away(int* o, size_t n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  size_t head = (n - 1) / 16 + 1;
  o[head + i] = 1;
}

// It stores where no buffer lies.
KERNEL lands_nowhere(int* o, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  o[i + ((size_t)n << 40)] = 1;
}

// The arrays lie 1,028 bytes apart, so one float4 is misaligned.
KERNEL loose_shared_alignment(float* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ float a[257], b[257];
  a[t] = o[i];
  b[t] = 2 * o[i];
  __syncthreads();
  float4 v = ((float4*)a)[t / 4], w = ((float4*)b)[t / 4];
  o[i] = v.x * w.x + v.y * w.y + v.z * w.z + v.w * w.w;
}

// An array of char may start anywhere.
KERNEL loose_variable_alignment(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int4 v = ((int4*)g1)[t];
  o[i] = v.x + v.y + v.z + v.w + g0[t % 3] + g2[t % 3];
}

// A barrier does not complete a copy.
KERNEL store_over_copy(int* o, const int* in) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int s[256];
  __pipeline_memcpy_async(&s[t], &in[i], 4);
  __pipeline_commit();
  __syncthreads();
  s[255 - t] = t;
  __pipeline_wait_prior(0);
  __syncthreads();
  o[i] = s[t];
}

// The copy may not yet have read its source.
KERNEL store_over_source(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int s[256];
  __pipeline_memcpy_async(&s[t], &o[i], 4);
  __pipeline_commit();
  o[i] = 0;
  __pipeline_wait_prior(0);
  o[i] = s[t];
}

// The lanes of a mask must all give that mask.
KERNEL unlike_masks(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  o[i] = __shfl_xor_sync((t & 31) < 16 ? 0xffffffffu : 0xffff0000u, o[i], 1);
}

// Likewise for __syncwarp.
KERNEL nested_masks(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int s[256];
  s[t] = o[i];
  __syncwarp(0xffffffffu << (t & 31));
  o[i] = s[t ^ 31];
}

// All blocks update one word.
KERNEL atomic_of_one_block(int* o, int /*n*/) {
  atomicAdd_block(o, 1);
}

// It overruns unless the buffer starts on a page.
KERNEL rounds_pointer_up(int* o, int /*n*/) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int* q = (int*)(((size_t)o + 4095) & ~(size_t)4095);  // NOLINT(performance-no-int-to-ptr)
  q[i] = 1;
}

// It overruns if b comes first.
KERNEL compares_pointers(int* a, int* b) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (a < b) {
    a[i] = b[i];
  } else {
    a[i + 1] = b[i];
  }
}

// The writers take no part in the barrier.
KERNEL leaves_after_writing(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int s[256];
  if (t >= 128) {
    s[t] = o[i];
    return;
  }
  __syncthreads();
  o[i] = s[t + 128];
}

// In one order the index is n.
KERNEL atomics_that_clash(int* o, int n) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int s;
  if (t == 0) {
    s = 0;
  }
  __syncthreads();
  if (t == 0) {
    atomicAdd(&s, n);
  }
  __syncwarp();
  if (t == 32) {
    atomicAnd(&s, 0);
  }
  __syncthreads();
  o[i + s] = 1;
}

// A warp need not come together again.
KERNEL indexes_by_active_mask(int* o, int /*n*/) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if ((t & 31) == __ffs(__activemask()) - 1) {
    o[i / 32] += 1;
  }
}

// That quotient may be anything.
KERNEL divides_by_zero(int* o, int n) {
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  o[i + (t / n + 1) * 4096] = 1;
}

// A negative x traps.
KERNEL writes_before_surface(cudaSurfaceObject_t s, int /*n*/) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  surf2Dwrite(1, s, -4 * i - 4, 0);
}

// printf reads outside the buffer.
KERNEL prints_stray_text(char* o, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (o[i] == 7) {
    printf("%s", o + n + 4 * i + 100000000);
  }
}

// This one is right: cooperative groups set their own shared memory by atomics.
KERNEL reduces_large_tile(int* o, const int* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  auto w = cg::tiled_partition<128>(cg::this_thread_block());
  int v = cg::reduce(w, in[i], cg::plus<int>());
  o[i] = v;
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
