// Kernels whose faults, or whose dependence on the launch, show only on some data or in some
// blocks.
#include <cfloat>

#include <cooperative_groups.h>
#include <cuda_fp16.h>

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void
#define INDEX static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)

// Most data stores nothing, so threads that are left out seem idle.
KERNEL rare_store(int* flag, const float* a, const float* b) {
  if (a[INDEX] > b[INDEX] + 100) {
    flag[INDEX] = 1;
  }
}

// In these two, a sample of the threads finds nothing.
KERNEL find_key(int* found, unsigned hash) {
  if ((INDEX * 2654435761U ^ INDEX >> 7) == hash) {
    *found = INDEX;
  }
}

KERNEL count_keys(int* count, int n) {
  const int key = blockIdx.x * 256 + threadIdx.x;
  const int hits = __syncthreads_count(key < n && key % 1000003 == 777777);
  if (threadIdx.x == 0) {
    atomicAdd(count, hits);
  }
}

// Made-up keys are small, so on them the partition moves nothing.
KERNEL split_by_high_bit(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[256];
  __shared__ unsigned moved[256];
  keys[threadIdx.x] = in[INDEX];
  __syncthreads();
  unsigned low_before = 0;
  unsigned low = 0;
  for (unsigned other = 0; other < blockDim.x; ++other) {
    low += ~keys[other] >> 12 & 1;
    low_before += other < threadIdx.x ? ~keys[other] >> 12 & 1 : 0;
  }
  const unsigned key = keys[threadIdx.x];
  moved[(key >> 12 & 1) == 0 ? low_before : low + threadIdx.x - low_before] = key;
  __syncthreads();
  out[INDEX] = moved[threadIdx.x];
}

// Rounding makes a few blocks stage one element more than the others.
KERNEL staged_resample(float* out, const float* in, float ratio) {
  extern __shared__ float staged[];
  const int first = static_cast<int>(floorf(static_cast<float>(blockIdx.x * blockDim.x) * ratio));
  const int own = static_cast<int>(floorf(static_cast<float>(INDEX) * ratio));
  staged[own - first] = in[own];
  __syncthreads();
  out[INDEX] = staged[own - first];
}

// Most elements do not change the result.
KERNEL running_max(int* most, const int* in) {
  atomicMax(most, in[INDEX]);
}

// The 32nd warp's result is dropped.
KERNEL max_of_31_warps(float* out, const float* in, int cols) {
  __shared__ float slots[32];
  float most = -FLT_MAX;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    most = fmaxf(most, in[blockIdx.x * cols + c]);
  }
  for (int d = 16; d > 0; d /= 2) {
    most = fmaxf(most, __shfl_xor_sync(~0U, most, d));
  }
  if (threadIdx.x % 32 == 0 && threadIdx.x / 32 < 31) {
    slots[threadIdx.x / 32] = most;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned w = 1; w < min(blockDim.x / 32, 31U); ++w) {
      most = fmaxf(most, slots[w]);
    }
    out[blockIdx.x] = most;
  }
}

// Among equal values, the block's size decides which index wins.
KERNEL first_of_ties(int* out, const float* in, int cols) {
  __shared__ float values[1024];
  __shared__ int places[1024];
  const float* row = in + blockIdx.x * cols;
  values[threadIdx.x] = row[threadIdx.x];
  places[threadIdx.x] = threadIdx.x;
  for (int c = threadIdx.x + blockDim.x; c < cols; c += blockDim.x) {
    if (row[c] > values[threadIdx.x]) {
      values[threadIdx.x] = row[c];
      places[threadIdx.x] = c;
    }
  }
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && values[threadIdx.x + half] > values[threadIdx.x]) {
      values[threadIdx.x] = values[threadIdx.x + half];
      places[threadIdx.x] = places[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = places[0];
  }
}

// A block must be as long as the longest segment.
KERNEL segment_a_block(float* out, const int* starts) {
  const int k = starts[blockIdx.x] + threadIdx.x;
  if (k < starts[blockIdx.x + 1]) {
    out[k] = 1;
  }
}

// The table is whole only with 1,024 threads, and small indices do not show that.
KERNEL table_of_1024(float* out, const float* table, const int* in) {
  __shared__ float copy[1024];
  copy[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  out[INDEX] = copy[in[INDEX]];
}

// One datum decides whether the block matters.
KERNEL rare_mode(int* out, const int* mode) {
  out[INDEX] = 1;
  if (*mode > 5000) {
    atomicAdd(&out[INDEX], threadIdx.x);
  }
}

// With small counts, the block's size never wins.
KERNEL capped_count(int* out, const int* counts) {
  out[INDEX] = min(counts[INDEX] & 0xFFF, static_cast<int>(blockDim.x) << 2);
}

// With 11 digits, the order of a sum is no matter of rounding.
KERNEL half_sum(__half* out, const __half* in, int cols) {
  __shared__ __half sums[1024];
  __half sum = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) {
    sum += in[blockIdx.x * cols + c];
  }
  sums[threadIdx.x] = sum;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[blockIdx.x] = sums[0];
  }
}

// Every block does all the work. The first kernel may be repeated, and the second may not.
KERNEL each_block_copies(float* out, const float* in, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x) {
    out[k] = in[k];
  }
  __syncthreads();
}

KERNEL each_block_adds(float* out, const float* in, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x) {
    atomicAdd(&out[k], in[k]);
  }
  __syncthreads();
}

// Three blocks of 256 would count as far as two of 384.
KERNEL count_threads(int* count) {
  __syncthreads();
  atomicAdd(count, 1);
}

// A block takes whole groups of five, so its share is no multiple of its size.
KERNEL groups_of_five(int* out, const int* in, int n) {
  const int share = blockDim.x / 5 * 5;
  const int k = blockIdx.x * share + threadIdx.x;
  if (threadIdx.x < share && k < n) {
    out[k] = in[k - threadIdx.x % 5] ^ in[k];
  }
}

// Larger blocks overlap: harmless for a copy, and not for an update.
KERNEL copy_tiles_of_256(float* out, const float* in, int n) {
  if (const int k = blockIdx.x * 256 + threadIdx.x; k < n) {
    out[k] = in[k];
  }
}

KERNEL update_tiles_of_256(float* out, int n) {
  if (const int k = blockIdx.x * 256 + threadIdx.x; k < n) {
    out[k] += 1;
  }
}

// The block shows only after the barrier.
KERNEL block_after_grid_sync(int* out, int* tmp, int n) {
  if (INDEX < n) {
    tmp[INDEX] = INDEX;
  }
  cooperative_groups::this_grid().sync();
  if (INDEX < n) {
    out[INDEX] = tmp[n - 1 - INDEX] + threadIdx.x;
  }
}

// Only the last block shows how long the grid is.
KERNEL last_block_finishes(float* out, const float* in, int n) {
  if (INDEX < n) {
    out[INDEX] = in[INDEX];
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    out[n] = INDEX;
  }
}

// A random stream for each thread, which is then not the same for each element.
KERNEL stream_a_thread(unsigned* out, int n) {
  unsigned state = INDEX;
  for (int k = INDEX; k < n; k += gridDim.x * blockDim.x) {
    out[k] = state = state * 1664525 + 1013904223;
  }
}

// Only the last rows need all of a large block.
KERNEL triangle(float* out, int n) {
  const int row = blockIdx.x;
  if (threadIdx.x <= row / 8 && row < n) {
    out[row * n + threadIdx.x] = 1;
  }
}

// The count lies in memory.
KERNEL count_in_memory(float* out, const int* count) {
  if (INDEX < *count) {
    out[INDEX] = 1;
  }
}

// A hash and its table, whose arithmetic is meant to wrap.
KERNEL hashed_slot(int* table, unsigned seed, unsigned mask) {
  const unsigned hash = (INDEX + seed) * seed * 40503;
  atomicAdd(&table[hash & mask], 1);
}

KERNEL step_by_warps(float* out, int n) {
  for (int k = threadIdx.x; k < n; k += blockDim.x / 64 * 64) {
    out[k] = 1;
  }
}

KERNEL wide_load(float4* out, const float* in, int offset) {
  out[INDEX] = *reinterpret_cast<const float4*>(in + offset + 4 * INDEX);
}

KERNEL insists_on_128(float* out) {
  if (blockDim.x != 128) {
    __trap();
  }
  out[INDEX] = 1;
}
// In these, the threads that matter lie at no edge of the launch.
KERNEL channel_of_block(float* out, const float* bias, int plane) {
  out[INDEX] += bias[blockIdx.x * blockDim.x / plane];
}

KERNEL two_jobs(float* out, const float* a, const float* b, int n, unsigned split) {
  if (INDEX < n) {
    out[INDEX] = blockIdx.x < split ? a[INDEX] : b[INDEX];
  }
}

KERNEL point_source(float* field, int n, unsigned block, unsigned thread) {
  if (INDEX < n) {
    field[INDEX] += blockIdx.x == block && threadIdx.x == thread ? 2.F : 1.F;
  }
}

KERNEL trailing_update(float* a, int n, int k) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > k && y > k && x < n && y < n) {
    a[y * n + x] -= a[y * n + k] * a[k * n + x];
  }
}

KERNEL ghost_cells(float* u, int n) {
  if (INDEX < 2) {
    u[INDEX] = u[2];
  } else if (INDEX >= n - 2 && INDEX < n) {
    u[INDEX] = u[n - 3];
  }
}

// Its guard idles every other run of threads, and ends nothing.
KERNEL bitonic_step(int* keys, int distance) {
  if (const int other = INDEX ^ distance; other > INDEX && keys[INDEX] > keys[other]) {
    const int own = keys[INDEX];
    keys[INDEX] = keys[other];
    keys[other] = own;
  }
}

// In these, only data that is unlike the made-up kind shows the block.
KERNEL shared_queue(float* out, const float* a, float limit) {
  __shared__ int queue[256];
  __shared__ unsigned length;
  if (threadIdx.x == 0) {
    length = 0;
  }
  __syncthreads();
  if (a[INDEX] > limit) {
    queue[atomicAdd(&length, 1U)] = INDEX;
  }
  __syncthreads();
  if (threadIdx.x < length) {
    out[queue[threadIdx.x]] = 1;
  }
}

KERNEL tile_flag(float* out, const float* a, float limit) {
  __shared__ int any;
  if (threadIdx.x == 0) {
    any = 0;
  }
  __syncthreads();
  if (a[INDEX] > limit) {
    any = 1;
  }
  __syncthreads();
  out[INDEX] = any != 0 ? a[INDEX] / 2 : a[INDEX];
}

KERNEL despike(float* out, const float* a, float limit) {
  __shared__ float tile[1024];
  tile[threadIdx.x] = a[INDEX];
  __syncthreads();
  if (tile[threadIdx.x] > limit) {
    out[INDEX] = tile[threadIdx.x > 0 ? threadIdx.x - 1 : 0];
  }
}

KERNEL plain_histogram(int* bins, const int* keys, int n) {
  for (int k = INDEX; k < n; k += gridDim.x * blockDim.x) {
    ++bins[keys[k]];
  }
}

KERNEL narrow_sum(unsigned long long* total, const unsigned* a, int n) {
  unsigned sum = 0;
  for (int k = INDEX; k < n; k += gridDim.x * blockDim.x) {
    sum += a[k];
  }
  atomicAdd(total, static_cast<unsigned long long>(sum));
}

// These two are right, though a sum is left unread, and two threads write one element.
KERNEL optional_sum(float* out, const float* a, const float* b, int wants_both) {
  __shared__ float first[256];
  __shared__ float second[256];
  first[threadIdx.x] = a[INDEX];
  second[threadIdx.x] = b[INDEX];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      first[threadIdx.x] += first[threadIdx.x + half];
      second[threadIdx.x] += second[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    out[2 * blockIdx.x] = first[0];
    if (wants_both != 0) {
      out[2 * blockIdx.x + 1] = second[0];
    }
  }
}

KERNEL both_triangles(float* out, const float* a, int n) {
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const float distance = fabsf(a[x] - a[y]);
  out[y * n + x] = distance;
  out[x * n + y] = distance;
}

// Thread 0 is at work whatever the size.
KERNEL add_and_count(float* a, int n, float* calls) {
  if (INDEX < n) {
    a[INDEX] += 1;
  }
  if (INDEX == 0) {
    *calls += 1;
  }
}

// A block's count fits a byte only if the block is small.
KERNEL count_in_bytes(int* total, const float* a) {
  __shared__ unsigned char counts[1024];
  counts[threadIdx.x] = a[INDEX] > 0.9F ? 1 : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      counts[threadIdx.x] += counts[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    atomicAdd(total, counts[0]);
  }
}

// Negative floats have the opposite order as integers.
KERNEL least_as_integer(int* least, const float* a, int n) {
  float own = FLT_MAX;
  for (int k = INDEX; k < n; k += gridDim.x * blockDim.x) {
    own = fminf(own, a[k]);
  }
  atomicMin(least, __float_as_int(own));
}

KERNEL two_of_three_blocks(float* a) {
  if (blockIdx.x % 3 != 0) {
    a[INDEX] += 1;
  }
}

// The first thread of every block on the border touches the same one address.
KERNEL inner_points(float* out, const float* step, int width, int height) {
  __shared__ float own_step;
  const int x = INDEX;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    own_step = *step;
  }
  __syncthreads();
  if (x != 0 && y != 0 && x != width - 1 && y != height - 1) {
    out[y * width + x] += own_step;
  }
}

// threadIdx.x - 1 wraps before it is widened, so each block's first thread is idle.
KERNEL wraps_before_widening(float* out, const float* in, size_t n) {
  const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + (threadIdx.x - 1);
  if (i < n) {
    out[i] = in[i];
  }
}

KERNEL inverts_by_words(unsigned char* out, const unsigned char* in, int n) {
  const int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (4 * (blockIdx.x + 1) * blockDim.x <= n) {
    *reinterpret_cast<unsigned*>(out + i) = ~*reinterpret_cast<const unsigned*>(in + i);
  } else {
    for (int j = i; j < min(i + 4, n); ++j) {
      out[j] = ~in[j];
    }
  }
}

KERNEL pads_with_least(int* out, const int* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMax(out + i / 32, i < n ? in[i] : INT_MIN);
}

KERNEL returns_for_continue(float* out, const float* in, int n, int skipped) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    if (i == skipped) {
      return;
    }
    out[i] = in[i];
  }
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
