// Faults of public reports, in kernels written anew. NAME has the fault, and NAME_fixed is cured as
// the report's fix did it.
#include <cstdint>

#include <cuda_fp16.h>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void
#define BODY            \
  template <bool fixed> \
  __device__ __forceinline__ void

__device__ __forceinline__ unsigned shared_address(const void* p) {
  return (unsigned)__cvta_generic_to_shared(p);
}

BODY refill(float* y, const float* x, const float* taps, int steps) {
  __shared__ float tap[16];
  const int channel = blockIdx.x * blockDim.x + threadIdx.x, channels = gridDim.x * blockDim.x;
  float state[16] = {};
  for (int t = 0; t < steps; ++t) {
    if (threadIdx.x < 16) {
      tap[threadIdx.x] = taps[t * 16 + threadIdx.x];
    }
    __syncthreads();
    float sum = 0, v = x[t * channels + channel];
    for (int k = 0; k < 16; ++k) {
      sum += state[k] = 0.5f * state[k] + v * tap[k];
    }
    y[t * channels + channel] = sum;
    if (fixed) {
      __syncthreads();
    }
  }
}
// The next step refills the taps while slower warps still read this step's.
KERNEL refill_early(float* y, const float* x, const float* taps, int steps) {
  refill<false>(y, x, taps, steps);
}
// A barrier ends each step.
KERNEL refill_early_fixed(float* y, const float* x, const float* taps, int steps) {
  refill<true>(y, x, taps, steps);
}

BODY tally(int* totals, const int* keys, int n) {
  __shared__ int bin[256];
  if (threadIdx.x < 256) {
    bin[threadIdx.x] = 0;
  }
  if (fixed) {
    __syncthreads();
  }
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    atomicAdd(&bin[keys[i] & 255], 1);
  }
  __syncthreads();
  if (threadIdx.x < 256) {
    totals[threadIdx.x] = bin[threadIdx.x];
  }
}
// Counting starts before every bin has been cleared.
KERNEL clear_then_count(int* totals, const int* keys, int n) {
  tally<false>(totals, keys, n);
}
// A barrier follows the clearing.
KERNEL clear_then_count_fixed(int* totals, const int* keys, int n) {
  tally<true>(totals, keys, n);
}

BODY pairs(float* out, const float* in, int tiles) {
  __shared__ float part[128];
  const int t = threadIdx.x;
  const bool leader = t / 32 % 2 == 0;
  for (int k = 0; k < tiles; ++k) {
    part[t] = in[(blockIdx.x * tiles + k) * 128 + t];
    __syncthreads();
    if (leader) {
      const float merged = part[t] + part[t ^ 33];
      __syncthreads();
      part[t] = merged;
    } else if (fixed) {
      __syncthreads();
    }
    __syncthreads();
    out[(blockIdx.x * tiles + k) * 128 + t] = part[t & ~32];
    __syncthreads();
  }
}
// Only the even warps pass one of the barriers, so the warps fall out of step.
KERNEL barrier_skipped(float* out, const float* in, int tiles) {
  pairs<false>(out, in, tiles);
}
// The odd warps pass a barrier of their own in the other branch.
KERNEL barrier_skipped_fixed(float* out, const float* in, int tiles) {
  pairs<true>(out, in, tiles);
}

BODY gather_matches(int* list, const int* choice, int tokens) {
  extern __shared__ int found[];
  int count = 0;
  for (int base = 0; base < tokens; base += 32) {
    const int t = base + threadIdx.x;
    const bool hit = t < tokens && (choice[t] & 7) == blockIdx.x;
    const unsigned hits = __ballot_sync(~0u, hit);
    if (hit) {
      found[count + __popc(hits & ((1u << threadIdx.x) - 1))] = t;
    }
    count += __popc(hits);
  }
  if (fixed) {
    __syncwarp();
  }
  for (int i = threadIdx.x; i < count; i += 32) {
    list[blockIdx.x * tokens + i] = found[i];
  }
}
// Lanes read a list that other lanes of the warp wrote, with no __syncwarp.
KERNEL lanes_share_list(int* list, const int* choice, int tokens) {
  gather_matches<false>(list, choice, tokens);
}
// A __syncwarp precedes the reading.
KERNEL lanes_share_list_fixed(int* list, const int* choice, int tokens) {
  gather_matches<true>(list, choice, tokens);
}

BODY gradient(float* sum, const float* per_view, int points, int views) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= points * views) {
    return;
  }
  const float g = 0.28f * per_view[i];
  if (fixed) {
    atomicAdd(&sum[i % points], g);
  } else {
    sum[i % points] = g;
  }
}
// Every view stores its gradient at the point's one address.
KERNEL views_collide(float* sum, const float* per_view, int points, int views) {
  gradient<false>(sum, per_view, points, views);
}
// The views add atomically.
KERNEL views_collide_fixed(float* sum, const float* per_view, int points, int views) {
  gradient<true>(sum, per_view, points, views);
}

BODY spread(float* big, const float* small, int height, int width) {
  const int plane = blockIdx.x;
  float* to = fixed ? big + (int64_t)plane * height * width : big + plane * height * width;
  const float share = small[plane] / (height * width);
  for (int r = blockIdx.y * blockDim.y + threadIdx.y; r < height; r += gridDim.y * blockDim.y) {
    for (int c = threadIdx.x; c < width; c += blockDim.x) {
      atomicAdd(&to[r * width + c], share);
    }
  }
}
// The plane's offset is an int product, which wraps at plane 2,048 of 1024x1024.
KERNEL plane_offset(float* big, const float* small, int height, int width) {
  spread<false>(big, small, height, width);
}
// The product has 64 bits.
KERNEL plane_offset_fixed(float* big, const float* small, int height, int width) {
  spread<true>(big, small, height, width);
}

template <int n>
struct alignas(2 * n) Halves {
  half h[n];
};
template <int n>
__device__ __forceinline__ void gate(half* out, const half* in, int d) {
  const half* row = in + (int64_t)blockIdx.x * 2 * d;
  half* to = out + (int64_t)blockIdx.x * d;
  for (int p = threadIdx.x; p < d / n; p += blockDim.x) {
    Halves<n> x = *(const Halves<n>*)(row + p * n);
    const Halves<n> y = *(const Halves<n>*)(row + d + p * n);
    for (int k = 0; k < n; ++k) {
      x.h[k] = __hmul(x.h[k], y.h[k]);
    }
    *(Halves<n>*)(to + p * n) = x;
  }
  for (int i = d / n * n + threadIdx.x; i < d; i += blockDim.x) {
    to[i] = __hmul(row[i], row[d + i]);
  }
}
// The second half of a row is read in 16-byte vectors, whatever d is.
KERNEL second_half(half* out, const half* in, int d) {
  gate<8>(out, in, d);
}
// The host picks a vector that divides d: here 8 bytes.
KERNEL second_half_fixed(half* out, const half* in, int d) {
  gate<4>(out, in, d);
}

BODY to_cache(half* cache, const half* fresh, const int64_t* slots, int width) {
  const int64_t slot = slots[blockIdx.x];
  if (slot < 0) {
    return;
  }
  const half* from = fresh + (int64_t)blockIdx.x * width;
  half* to = cache + slot * width;
  const bool vectors = (uintptr_t)from % 16 == 0 && (!fixed || (uintptr_t)to % 16 == 0);
  const int packs = vectors ? width / 8 : 0;
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    ((uint4*)to)[p] = ((const uint4*)from)[p];
  }
  for (int i = packs * 8 + threadIdx.x; i < width; i += blockDim.x) {
    to[i] = from[i];
  }
}
// Only the source's alignment is tested; the target's row comes from a table of slots.
KERNEL slot_row(half* cache, const half* fresh, const int64_t* slots, int width) {
  to_cache<false>(cache, fresh, slots, width);
}
// Both are tested.
KERNEL slot_row_fixed(half* cache, const half* fresh, const int64_t* slots, int width) {
  to_cache<true>(cache, fresh, slots, width);
}

BODY add_packs(half* c, const half* a, const half* b, int n) {
  const int i = 8 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 7 < n) {
    Halves<8> u = *(const Halves<8>*)(a + i);
    const Halves<8> v = *(const Halves<8>*)(b + i);
    for (int k = 0; k < 8; ++k) {
      u.h[k] = __hadd(u.h[k], v.h[k]);
    }
    *(Halves<8>*)(c + i) = u;
  } else if (fixed) {
    for (int k = i; k < n; ++k) {
      c[k] = __hadd(a[k], b[k]);
    }
  }
}
// Only whole packs of eight are stored.
KERNEL whole_packs(half* c, const half* a, const half* b, int n) {
  add_packs<false>(c, a, b, n);
}
// The last thread does the rest one by one.
KERNEL whole_packs_fixed(half* c, const half* a, const half* b, int n) {
  add_packs<true>(c, a, b, n);
}

// With no keys the host computes a grid of 0. The real fix does not launch; the twin is this kernel
// with a grid of 1.
KERNEL no_keys(int* hashes, const int* keys, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    hashes[i] = keys[i] * 31;
  }
}

__device__ __forceinline__ void copy4(void* to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)), "l"(from)
               : "memory");
}
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

BODY add_bias(float* out, const float* in, const float* bias) {
  __shared__ float shift[64], rows[4][64];
  const int x = threadIdx.x, y = threadIdx.y, at = (blockIdx.x * 4 + y) * 64 + x;
  if (y == 0) {
    copy4(&shift[x], bias + x);
  }
  if (fixed) {
    wait_for_copies();
  }
  __syncthreads();
  copy4(&rows[y][x], in + at);
  wait_for_copies();
  out[at] = rows[y][x] + shift[x];
}
// The barrier comes before the wait, so other threads read a copy that may not have landed.
KERNEL copy_in_flight(float* out, const float* in, const float* bias) {
  add_bias<false>(out, in, bias);
}
// The copying threads wait before the barrier.
KERNEL copy_in_flight_fixed(float* out, const float* in, const float* bias) {
  add_bias<true>(out, in, bias);
}

BODY thin_product(float* c, const half* a, const unsigned* b, int m, int k) {
  alignas(16) __shared__ half tile[16][16];
  const int lane = threadIdx.x, r = lane % 16, col = lane / 16 * 8, n = gridDim.x * 8;
  float d[4] = {};
  for (int at = 0; at < k; at += 16) {
    const bool inside = !fixed || r < m;
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(&tile[r][col])),
        "l"(a + (inside ? r * k + at + col : 0)), "r"(inside ? 16 : 0)
        : "memory");
    wait_for_copies();
    __syncwarp();
    unsigned f[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3])
                 : "r"(shared_address(&tile[r][col]))
                 : "memory");
    const unsigned* w = b + ((blockIdx.x * 8 + lane / 4) * k + at) / 2 + lane % 4;
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(f[0]), "r"(f[1]), "r"(f[2]), "r"(f[3]), "r"(w[0]), "r"(w[4]));
    __syncwarp();
  }
  for (int i = 0; i < 4; ++i) {
    if (lane / 4 + i / 2 * 8 < m) {
      c[(lane / 4 + i / 2 * 8) * n + blockIdx.x * 8 + lane % 4 * 2 + i % 2] = d[i];
    }
  }
}
// A whole tile of 16 rows is copied for ldmatrix and mma, though the matrix has fewer.
KERNEL mma_short_rows(float* c, const half* a, const unsigned* b, int m, int k) {
  thin_product<false>(c, a, b, m, k);
}
// Rows past the end are filled with zeros.
KERNEL mma_short_rows_fixed(float* c, const half* a, const unsigned* b, int m, int k) {
  thin_product<true>(c, a, b, m, k);
}

BODY flip(float* out, const float* in) {
  __shared__ float tile[1024];
  __shared__ uint64_t gate;
  const unsigned at = shared_address(&gate), t = threadIdx.x;
  if (t == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1024;" ::"r"(at) : "memory");
  }
  if (fixed) {
    __syncthreads();
  }
  tile[t] = in[t];
  uint64_t phase;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(phase) : "r"(at) : "memory");
  for (int open = 0; !open;) {  // NOLINT(bugprone-infinite-loop): the asm sets it
    asm volatile("{ .reg .pred p; mbarrier.try_wait.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(open)
                 : "r"(at), "l"(phase)
                 : "memory");
  }
  out[t] = tile[t % 32 * 32 + t / 32];
}
// Threads arrive at an mbarrier that thread 0 may not have set up yet.
KERNEL mbarrier_unset(float* out, const float* in) {
  flip<false>(out, in);
}
// A barrier follows the setting up.
KERNEL mbarrier_unset_fixed(float* out, const float* in) {
  flip<true>(out, in);
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
