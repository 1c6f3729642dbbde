// Kernels whose faults or differences hide behind made-up data, made-up addresses or the text of
// their PTX, and right ones that look wrong. hidden.json has their launches.
#include <cfloat>
#include <cstdint>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*, *-no-int-to-ptr)

#define KERNEL extern "C" __global__ void

constexpr unsigned all_lanes = ~0U;

__device__ inline int element() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// nvcc declares a second %p1, in braces, for the count.
KERNEL counts_in_braces(const float* in, float* out, int n) {
  const int i = element();
  const float value = i < n ? in[i] : 0;
  const int count = __syncthreads_count(i < n);
  if (i < n) {
    out[i] = value / count;
  }
}

// `last` is first written in the loop, whose exit comes before its body.
KERNEL keeps_last_round(const float* in, int* out, int rounds) {
  int last;  // NOLINT(*-init-variables)
#pragma unroll 1
  for (int round = 0;; ++round) {
    float value = in[round];
#pragma unroll
    for (int step = 0; step < 40; ++step) {
      value = value * value + 0.1F * step;
    }
    if (round >= rounds + (value == 3.0F ? 1 : 0)) {
      break;
    }
    last = threadIdx.x * 3 + round;
  }
  out[element()] = last;  // NOLINT(clang-analyzer-*)
}

KERNEL reads_before_guard(const volatile float* in, float* out, int n) {
  const int i = element();
  const float value = in[i];
  if (i < n) {
    out[i] = value;
  }
}

// A lane with a negative input is outside its own mask.
KERNEL mask_from_data(const float* in, float* out) {
  const float value = in[element()];
  out[element()] = __shfl_sync(__ballot_sync(all_lanes, value >= 0), value, 0);
}

// Lane ^ 16 is another column in one block, and another row in the other.
KERNEL lane_from_data(const float* in, float* out, int width) {
  const int i = (blockIdx.y * blockDim.y + threadIdx.y) * width + element();
  out[i] = __shfl_xor_sync(all_lanes, in[i], in[i] < 0 ? 16 : 0);
}

// With a negative input, the last thread stores what nothing wrote.
KERNEL selects_unwritten(const float* in, float* out) {
  __shared__ float row[65];
  const float value = row[threadIdx.x] = in[element()];
  __syncthreads();
  const float right = row[threadIdx.x + 1];
  out[element()] = value < 0 ? right : value;
}

// Fused, 1 - 10 * 0.1f is just below 0.
KERNEL indexes_by_fused(const float* in, float* out, float top, float step, int n) {
  if (const int i = element(); i < n) {
    out[i] = in[(int)floorf(top - i * step)];
  }
}

// With n = 1, the index is INT_MIN.
KERNEL indexes_by_nan(const float* in, float* out, int n) {
  if (const int i = element(); i < n) {
    out[i] = in[(int)((double)i / (n - 1) * 99)];
  }
}

// `first` moves the dynamic memory off its 128 bytes, so rounding up overruns it.
KERNEL rounds_shared_up(const float* in, float* out) {
  __shared__ float first;
  extern __shared__ char bytes[];
  auto* row = (float*)(((uintptr_t)bytes + 127) & ~(uintptr_t)127);
  if (threadIdx.x == 0) {
    first = in[0];
  }
  row[threadIdx.x] = in[element()];
  __syncthreads();
  out[element()] = row[blockDim.x - 1 - threadIdx.x] + first;
}

KERNEL rounds_stored_pointer_up(float* volatile* slots, float* out) {
  slots[threadIdx.x] = out;
  ((float*)(((uintptr_t)slots[threadIdx.x] + 4095) & ~(uintptr_t)4095))[threadIdx.x] = 1;
}

KERNEL strays_into_next_array(float* out, int offset) {
  __shared__ float a[32];
  __shared__ float b[32];
  a[threadIdx.x] = b[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = a[threadIdx.x + offset] + b[31 - threadIdx.x];
}

KERNEL stores_by_placement(float* out) {
  out[element()] = ((uintptr_t)out & 4095) != 0 ? threadIdx.x : 0;
}

__device__ __noinline__ void add_to(int* sum, int value) {
  atomicAdd(sum, value);
}

// PTX leaves it undefined, though an H200 runs it.
KERNEL atomic_on_stack(const int* in, int* out) {
  int sum = 0;
  add_to(&sum, in[element()]);
  add_to(out + element(), sum);
}

KERNEL offset_by_expression(const float* in, float* out) {
  float value = 0;
  asm("ld.global.f32 %0, [%1 + %2 * 4];" : "=f"(value) : "l"(in + element()), "n"(64));
  out[element()] = value;
}

// Threads 48 to 63 do not wait for the others' stores.
KERNEL half_a_warp_waits(const float* in, float* out) {
  __shared__ float row[64];
  if (threadIdx.x < 48) {
    row[threadIdx.x] = in[element()];
    asm volatile("bar.sync 1, 64;" ::: "memory");
  }
  out[element()] = row[threadIdx.x % 32];
}

KERNEL approximates_through_memory(const float* in, float* out) {
  __shared__ float row[32];
  row[threadIdx.x] = __fdividef(7.0F * (threadIdx.x + 1), threadIdx.x + 1);
  __syncthreads();
  out[threadIdx.x] = in[(int)row[31 - threadIdx.x] - 7];
}

// With a limit of 0, the count stays 0.
KERNEL limit_from_data(const unsigned* limit, float* out) {
  __shared__ unsigned count;
  count = 0;
  atomicInc(&count, *limit);
  out[(int)count - 1] = 1;
}

// In a grid of several blocks, some may read the 0.
KERNEL resets_scale(float* out, float* scale, int n) {
  out[element()] *= *scale;
  __syncthreads();
  if (element() == n - 1) {
    atomicExch(scale, 0.0F);
  }
}

KERNEL sums_within_block(const int* in, int* out) {
  atomicAdd_block(out, in[element()]);
}

// With few threads, a count does not fit its byte.
KERNEL counts_in_bytes(const float* in, int* out, int n) {
  __shared__ unsigned char counts[256];
  int count = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    count += in[i] > 0.5F ? 1 : 0;
  }
  counts[threadIdx.x] = count;
  __syncthreads();
  if (threadIdx.x == 0) {
    int sum = 0;
    for (int i = 0; i < blockDim.x; ++i) {
      sum += counts[i];
    }
    *out = sum;
  }
}

// Of inputs that are all -inf, the padding wins.
KERNEL pads_maximum(const float* in, float* out, int n) {
  __shared__ float row[256];
  row[threadIdx.x] = threadIdx.x < n ? in[threadIdx.x] : -FLT_MAX;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      row[threadIdx.x] = fmaxf(row[threadIdx.x], row[threadIdx.x + half]);
    }
  }
  if (threadIdx.x == 0) {
    *out = row[0];
  }
}

KERNEL compares_both_ways(const int* a, const int* b, int* out) {
  const int i = element();
  out[i] = (threadIdx.x == 0 ? (unsigned)a[i] < (unsigned)b[i] : a[i] < b[i]) ? 1 : 0;
}

// nvcc loads only the parameter's high half, and only its low byte.
__device__ __noinline__ int high_half(unsigned long long key) {
  return (int)(key >> 32);
}

__device__ __noinline__ int low_byte(int key) {
  return key & 255;
}

KERNEL indexes_by_high_half(float* out, unsigned long long key) {
  out[element() + high_half(key)] = 1;
}

KERNEL narrows_in_call(const float* in, int* out) {
  const int value = in[element()];
  out[element()] = threadIdx.x == 0 ? low_byte(value) : value;
}

// The lanes that wrote the upper half are outside the mask.
KERNEL syncs_half_a_warp(const float* in, float* out) {
  __shared__ float row[32];
  row[threadIdx.x] = in[element()];
  if (threadIdx.x < 16) {
    __syncwarp(0xFFFF);
    out[blockIdx.x * 16 + threadIdx.x] = row[threadIdx.x] + row[threadIdx.x + 16];
  }
}

KERNEL shifts_by_unknown(float* out, long long shift) {
  out[element() + (shift & 7)] = 1;
}

KERNEL stores_vector(float4* out) {
  out[element()] = {1, 2, 3, 4};
}

KERNEL stores_tickets(int* counter, int* out, int n) {
  for (int i = element(); i < n; i += gridDim.x * blockDim.x) {
    out[i] = atomicAdd(counter, 1);
  }
}

KERNEL indexes_by_unset(const float* in, float* out, int n) {
  int root;  // NOLINT(*-init-variables)
  for (int k = 0; k < n; ++k) {
    if (k * k == threadIdx.x) {
      root = k;
    }
  }
  out[element()] = in[root];  // NOLINT(clang-analyzer-*)
}

KERNEL adds_before_maximum(const int* in, int* out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    if (i == 0) {
      atomicAdd(out, 5);
    }
    atomicMax(out, in[i]);
  }
}

KERNEL reduces_in_two_ways(const int* in, int* out, int n) {
#pragma unroll 1
  for (int i = element(); i < n; i += gridDim.x * blockDim.x) {
    asm volatile("red.global.add.s32 [%0], 1; red.global.max.s32 [%0], %1;" ::"l"(out), "r"(in[i]));
  }
}

// 41 times the reciprocal of 41 is not 1.
KERNEL divides_approximately(float* out, int n) {
  out[element()] = __fdividef(min(blockDim.x, n), blockDim.x);
}

KERNEL reads_own_store_uncached(int* indices, const float* in, float* out) {
  indices[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = in[__ldg(indices + 31 - threadIdx.x)];
}

KERNEL counts_without_atomic(const float* in, int* count) {
  if (in[element()] > 0) {
    ++*count;
  }
}

// Unless a is below 0, the flag is 1.
KERNEL indexes_by_carry(float* out, unsigned a) {
  unsigned flag = 0;
  asm("sub.cc.u32 %0, %1, 0; addc.u32 %0, 0, 0;" : "=r"(flag) : "r"(a));
  out[element() + flag] = 1;
}

KERNEL widens_both_ways(long long* out, const int* in) {
  const int value = in[element()];
  out[element()] = threadIdx.x == 0 ? (long long)value : (long long)(unsigned)value;
}

// Their guards relate x to y.

KERNEL masks_future(float* scores, int n) {
  const int x = element();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n && x > y) {
    scores[(blockIdx.z * n + y) * n + x] = -FLT_MAX;
  }
}

KERNEL masks_future_flat(float* scores, int n) {
  if (const int i = element(); i < n * n && i % n > i / n) {
    scores[i] = -FLT_MAX;
  }
}

KERNEL fills_band(float* out, int n, int reach) {
  const int x = element();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n && abs(x - y) <= reach) {
    out[y * n + x] = 1;
  }
}

// The rest are right.

KERNEL hands_out_places(const int* sizes, int* starts) {
  __shared__ int next;
  if (threadIdx.x == 0) {
    next = 0;
  }
  __syncthreads();
  starts[element()] = atomicAdd(&next, sizes[element()]);
}

KERNEL divides_128_bits(float* out, unsigned long long a, unsigned long long b) {
  out[(size_t)((unsigned __int128)element() * a / b)] = 1;
}

KERNEL copies_to_pitch(float* out, const float* in, int width, int height, int pitch) {
  const int x = element();
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (y * width + x < width * height) {
    out[y * pitch + x] = in[y * width + x];
  }
}

#pragma pack(push, 1)
struct Packed {
  char tag;
  short small;
  long long large;
};
#pragma pack(pop)

__device__ __noinline__ Packed packed_of(int i) {
  return {(char)i, (short)(i & 255), 7LL * i};
}

KERNEL returns_packed(float* out) {
  const Packed packed = packed_of(element());
  out[packed.large / 7] = packed.small + packed.tag;
}

// It is right if the width is 32.
KERNEL width_from_data(float* out, const int* width) {
  out[__shfl_sync(all_lanes, threadIdx.x, 0, *width) * 1000 + threadIdx.x] = 1;
}

KERNEL reverses(float* row, int n) {
  if (const int i = element(); i < n / 2) {
    const float first = row[i];
    row[i] = row[n - 1 - i];
    row[n - 1 - i] = first;
  }
}

KERNEL pools_pairs(const float* in, float* out, int n) {
  if (const size_t i = element(); i < n / 2) {
    out[i] = fmaxf(in[2 * i], in[2 * i + 1]);
  }
}

KERNEL scales_through_shared(const float* in, float* out) {
  __shared__ float row[256];
  row[blockDim.x - 1 - threadIdx.x] = 3 * in[element()] + 1;
  __syncthreads();
  out[element()] = row[blockDim.x - 1 - threadIdx.x];
}

KERNEL sums_each_warp(const float* in, float* out, int n) {
  const int i = element();
  float sum = i < n ? in[i] : 0;
  for (int gap = 16; gap > 0; gap /= 2) {
    sum += __shfl_down_sync(all_lanes, sum, gap);
  }
  if (threadIdx.x % 32 == 0) {
    out[i / 32] = sum;
  }
}

// Another block rounds the mean otherwise, which x - mean magnifies.
KERNEL centres_row(const float* in, float* out, int n) {
  __shared__ float means[256];
  float mean = 0;
  for (int i = threadIdx.x, count = 1; i < n; i += blockDim.x, ++count) {
    mean += (in[blockIdx.x * n + i] - mean) / count;
  }
  means[threadIdx.x] = mean;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      means[threadIdx.x] = (means[threadIdx.x] + means[threadIdx.x + half]) / 2;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    out[blockIdx.x * n + i] = in[blockIdx.x * n + i] - means[0];
  }
}

KERNEL draws_at_random(float* out) {
  if (element() * 69069U + 1 < 1'000'000'000U) {
    out[element()] = 1;
  }
}

// Its index passes through a number near 2^64.
KERNEL copies_by_columns(const float* in, float* out) {
  const size_t i = (size_t)threadIdx.x * gridDim.x + blockIdx.x;
  out[max(~i, (size_t)-204'800) + 204'800] = in[i];
}

__managed__ int total;

KERNEL sums_into_managed(const int* in) {
  atomicAdd(&total, in[element()]);
}

KERNEL indexes_by_mask(float* out, unsigned bits) {
  unsigned mask = 0;
  asm("bmsk.clamp.b32 %0, 2, %1;" : "=r"(mask) : "r"(bits));
  out[mask + element()] = 1;
}

// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*, *-no-int-to-ptr)
