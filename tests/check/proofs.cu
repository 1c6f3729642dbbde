// Small kernels that tempt a checker to a false proof or a false alarm. Their launches are in
// ordering.json.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__device__ __forceinline__ float block_sum(float mine) {
  extern __shared__ float parts[];
  parts[threadIdx.x] = mine;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    __syncthreads();
  }
  return parts[0];
}

KERNEL total(const float* in, float* out, int n) {
  const float sum = block_sum(INDEX < n ? in[INDEX] : 0);
  if (threadIdx.x == 0) {
    atomicAdd(out, sum);
  }
}

KERNEL clipped_total(const float* in, float* out, int n) {
  const float sum = block_sum(INDEX < n ? in[INDEX] : 0);
  if (threadIdx.x == 0) {
    atomicAdd(out, fminf(sum, 65504.f));
  }
}

KERNEL saxpy(const float* x, float* y, int n) {
  if (const int i = INDEX; i < n) {
    y[i] += 2 * x[i];
  }
}

KERNEL saxpy_stride(const float* x, float* y, int n) {
  for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) {
    y[i] += 2 * x[i];
  }
}

KERNEL large_bound(float* out, int n) {
  if (const int i = INDEX; i < n) {
    out[i] = fminf(out[i], 1e4f * (threadIdx.x + 1));
  }
}

KERNEL packed_add(unsigned* out, int n) {
  if (const int i = INDEX; i < n) {
    out[i] = __vadd2(out[i], threadIdx.x << 16);
  }
}

KERNEL floor_by_rounding(float* out, int n) {
  if (const int i = INDEX; i < n) {
    out[__float_as_int(__fadd_rd(i + 0.75f, 8388608.f)) & 0x7fffff] = i;
  }
}

KERNEL normalise(const float* in, float* out, float* sum, int n) {
  const int i = INDEX;
  if (i < n) {
    atomicAdd(sum, in[i]);
  }
  __syncthreads();
  if (i < n) {
    out[i] = in[i] / *sum;
  }
}

KERNEL far_race(float* a, int n, int distance) {
  if (const int i = INDEX; i < n) {
    a[i] += a[i + distance];
  }
}

KERNEL no_syncwarp(const float* in, float* out) {
  __shared__ float s[256];
  s[threadIdx.x] = in[INDEX];
  out[INDEX] = s[threadIdx.x ^ 1];
}

// The classic warp-synchronous tail, which many working programs have.
KERNEL volatile_tail(const float* in, float* out) {
  __shared__ float parts[64];
  volatile float* s = parts;
  s[threadIdx.x] = in[INDEX];
  __syncthreads();
  if (threadIdx.x < 32) {
    for (int half = 32; half > 0; half /= 2) {
      s[threadIdx.x] += s[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = s[0];
  }
}

KERNEL group_barriers(const float* in, float* out) {
  __shared__ float s[128];
  s[threadIdx.x] = in[INDEX];
  asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
  out[INDEX] = s[127 - threadIdx.x];
}

KERNEL copy_misaligned(const int* in, int* out) {
  __shared__ int4 s[256];
  __pipeline_memcpy_async(s + threadIdx.x, in + 4 * INDEX + 1, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[INDEX] = s[threadIdx.x].x;
}

KERNEL lane_outside_mask(int* out) {
  out[INDEX] = __shfl_sync(0xffff, (int)INDEX, 31);
}

KERNEL shuffle_in_both_arms(int* out) {
  const int i = INDEX;
  out[i] = i & 1 ? __shfl_xor_sync(~0u, i, 1) : __shfl_xor_sync(~0u, 2 * i, 1) + out[i];
}

KERNEL padded_scan(const float* in, float* out, int n) {
  __shared__ float s[256];
  const int t = threadIdx.x;
  s[t] = in[t];
  __syncthreads();
  for (int step = 1; step < blockDim.x; step *= 2) {
    const float before = t >= step ? s[t - step] : 0;
    __syncthreads();
    s[t] += before;
    __syncthreads();
  }
  if (t < n) {
    out[t] = s[t];
  }
}

KERNEL counter_for_each_thread(int* counts, int n) {
  for (unsigned i = INDEX; i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(counts + threadIdx.x, 1);
  }
}

KERNEL never_true_guard(float* out, const float* in) {
  const float v = in[INDEX];
  if (blockIdx.x == gridDim.x) {
    out[threadIdx.x] = v;  // a common way to keep a benchmark's loads
  }
}

// Two forum posts' kernels, in brief: a sum in place, and partial sums added with no atomic.
KERNEL row_sums_in_place(float* sums, float* rows, int n) {
  for (int step = 1; step < n; step *= 2) {
    if (threadIdx.x % (2 * step) == 0) {
      rows[INDEX] += rows[INDEX + step];
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = rows[INDEX];
  }
}

KERNEL total_without_atomic(const float* in, float* out, int n) {
  const float sum = block_sum(INDEX < n ? in[INDEX] : 0);
  if (threadIdx.x == 0) {
    *out += sum;
  }
}

KERNEL rows_backwards(float* out, int rows, int columns) {
  const int row = (gridDim.x - blockIdx.x - 1) * (blockDim.x / 32) + threadIdx.x / 32;
  if (row >= rows) {
    return;
  }
  for (int c = threadIdx.x % 32; c <= row % columns; c += 32) {
    out[row * columns + c] = 1;
  }
}

// The launch is right, and the guard is one too loose. One more block would overwrite what follows
// in a pool.
KERNEL loose_guard(float* out, int rows) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row > rows) {
    return;
  }
  out[row * 32 + threadIdx.x] = 1;
}

// Likewise, though every thread reads the weights before the guard.
KERNEL loose_guard_after_load(float* out, const float* weights, int rows) {
  __shared__ float staged[32];
  if (threadIdx.y == 0) {
    staged[threadIdx.x] = weights[threadIdx.x];
  }
  __syncthreads();
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row > rows) {
    return;
  }
  out[row * 32 + threadIdx.x] = staged[threadIdx.x];
}

// Only lane 0 has the row's sum, but all store theirs.
KERNEL every_lane_stores(float* out, const float* values, const int* starts) {
  float sum = 0;
  for (int k = starts[blockIdx.x] + threadIdx.x; k < starts[blockIdx.x + 1]; k += 32) {
    sum += values[k];
  }
  for (int step = 16; step > 0; step /= 2) {
    sum += __shfl_down_sync(0xffffffff, sum, step);
  }
  out[blockIdx.x] = sum;
}

// CUDA's own header declares registers as `.reg.b16 h,r;`.
KERNEL half_exp(half* x, int n) {
  if (const int i = INDEX; i < n) {
    x[i] = hexp(x[i]);
  }
}

KERNEL narrow_index(float* x, int n) {
  const unsigned short j = INDEX;
  if (INDEX < n) {
    x[j] *= 2;
  }
}

KERNEL byte_histogram(int* bins, const unsigned char* x, int n) {
  if (const int i = INDEX; i < n) {
    atomicAdd(&bins[x[i]], 1);
  }
}

KERNEL plain_histogram(int* bins, const unsigned char* x, int n) {
  if (const int i = INDEX; i < n) {
    bins[x[i]] += 1;
  }
}

KERNEL clamped_max(float* x, int n) {
  const int i = min((int)INDEX, n - 1);
  x[i] = fmaxf(x[i], 0);
}

// One partial sum for each block.
extern "C" __global__ void block_sums(float* sums, const float* in, int n) {
  __shared__ float parts[256];
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  parts[threadIdx.x] = at < n ? in[at] : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = parts[0];
  }
}

// Stays inside its array up to n = 64, but few blocks come near the end.
extern "C" __global__ void uneven_reach(int* out, int n) {
  __shared__ volatile int slots[64];
  const unsigned slot = blockIdx.x * blockIdx.x % 1021 * n / 1021;
  slots[slot] = 1;
  if (n > 0) {
    out[blockIdx.x] = slots[slot];
  }
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
