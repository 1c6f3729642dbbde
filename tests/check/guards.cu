// Kernels whose work ends, or seems to, in another way than at a plain `if (i < n)`, and sums that
// are left unread by mistake or on purpose. guards.json has their launches, whose verdicts are
// model-labelled. They are checked with and without -G.

// Their conversions are the ones that users write, and are under test.
// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)

#define KERNEL extern "C" __global__ void

namespace {

__device__ int guarded_column() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ int guarded_row() {
  return blockIdx.y * blockDim.y + threadIdx.y;
}

}  // namespace

KERNEL clears_border(float* image, int width, int height) {
  const int x = guarded_column();
  const int y = guarded_row();
  if (x < width && y < height && (x == 0 || y == 0 || x == width - 1 || y == height - 1)) {
    image[y * width + x] = 0;
  }
}

KERNEL fills_both_ends(float* out, int n) {
  const int i = guarded_column();
  if (i < 100 || (i >= n - 100 && i < n)) {
    out[i] = 1;
  }
}

// The grid is only as wide as the band, which the kernel does not know.
KERNEL fills_band(float* matrix, int n, int half_width) {
  const int row = guarded_row();
  const int column = row + guarded_column() - half_width;
  if (row < n && column >= 0 && column < n) {
    matrix[row * n + column] = 1;
  }
}

KERNEL eliminates_below(float* matrix, int n, int pivot) {
  const int x = guarded_column() + pivot + 1;
  const int y = guarded_row() + pivot + 1;
  if (x < n && y < n) {
    matrix[y * n + x] -= matrix[y * n + pivot] * matrix[pivot * n + x];
  }
}

// Every thread loads a tile, so only the store has a guard. The array puts it on the stack for -G.
KERNEL pulls_all_pairs(const float* places, float* pulls, int n) {
  __shared__ float tile[128];
  const int i = guarded_column();
  float pull[2] = {};
  for (int first = 0; first < n; first += 128) {
    tile[threadIdx.x] = places[(first + threadIdx.x) % n];
    __syncthreads();
    for (int j = 0; j < 128; ++j) {
      pull[j % 2] += tile[j] - places[i % n];
    }
    __syncthreads();
  }
  if (i < n) {
    pulls[i] = pull[0] + pull[1];
  }
}

// The key's low half is the place, and is meant to be cut off.
KERNEL stores_at_key(float* out, unsigned long long key) {
  out[guarded_column() + static_cast<int>(key)] = 1;
}

// The last tile smooths elements past the end too, and leaves them.
KERNEL smooths_tiles(const float* in, float* out, int n) {
  __shared__ float raw[128];
  __shared__ float smooth[128];
  raw[threadIdx.x] = in[guarded_column()];
  __syncthreads();
  smooth[threadIdx.x] = raw[threadIdx.x] + raw[threadIdx.x ^ 1];
  __syncthreads();
  if (guarded_column() < n) {
    out[guarded_column()] = smooth[threadIdx.x ^ 2];
  }
}

// Right for full blocks. In the last one, halving an odd count drops a sum.
KERNEL halves_own_count(const float* in, float* sums, int n) {
  __shared__ float parts[256];
  const int count = min(256, n - static_cast<int>(blockIdx.x) * 256);
  parts[threadIdx.x] = threadIdx.x < count ? in[guarded_column()] : 0;
  for (int half = count / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = parts[0];
  }
}

// The same fault, where each thread has a result too.
KERNEL divides_by_own_sum(const float* in, float* out, int n) {
  __shared__ float parts[256];
  const int count = min(256, n - static_cast<int>(blockIdx.x) * 256);
  parts[threadIdx.x] = threadIdx.x < count ? in[guarded_column()] : 0;
  for (int half = count / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
  }
  __syncthreads();
  if (threadIdx.x < count) {
    out[guarded_column()] = 1 / parts[0];
  }
}

// For a block that is a power of two. The padding repeats an element, which so is never lost.
KERNEL finds_clamped_maximum(const float* in, float* out, int n) {
  __shared__ float parts[128];
  parts[threadIdx.x] = in[min(static_cast<int>(threadIdx.x), n - 1)];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] = fmaxf(parts[threadIdx.x], parts[threadIdx.x + half]);
    }
  }
  if (threadIdx.x == 0) {
    *out = parts[0];
  }
}

KERNEL fills_backwards(float* out, int n) {
  if (const int i = n - 1 - guarded_column(); i >= 0) {
    out[i] = 1;
  }
}

KERNEL fills_by_rows(float* out, int n) {
  if (const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x; i < n) {
    out[i] = 1;
  }
}

KERNEL fills_ends_by_rows(float* out, int n) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < 100 || (i >= n - 100 && i < n)) {
    out[i] = 1;
  }
}

namespace {

/// For a block that is a power of two, and at most twice `first_half`.
__device__ float sum_in_block(float own, unsigned first_half) {
  __shared__ float parts[512];
  parts[threadIdx.x] = own;
  for (unsigned half = first_half; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      parts[threadIdx.x] += parts[threadIdx.x + half];
    }
  }
  __syncthreads();
  return parts[0];
}

}  // namespace

KERNEL subtracts_row_mean(const float* in, float* out) {
  const float own = in[guarded_column()];
  out[guarded_column()] = own - sum_in_block(own, blockDim.x / 2) / blockDim.x;
}

KERNEL sums_256(const float* in, float* sums) {
  const float sum = sum_in_block(in[guarded_column()], 128);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
  }
}

// A scan of the blocks' sums has no use for the last.
KERNEL sums_all_but_last(const float* in, float* sums) {
  const float sum = sum_in_block(in[guarded_column()], blockDim.x / 2);
  if (threadIdx.x == 0 && blockIdx.x + 1 < gridDim.x) {
    sums[blockIdx.x] = sum;
  }
}

// Each tile's last 16 threads only serve the others.
KERNEL dilates_with_halo(const float* in, float* out, int n) {
  __shared__ float tile[256];
  const int i = blockIdx.x * 240 + threadIdx.x;
  tile[threadIdx.x] = in[min(i, n - 1)];
  for (unsigned reach = 1; reach < 8; reach *= 2) {
    __syncthreads();
    const float most = fmaxf(tile[threadIdx.x], tile[min(threadIdx.x + reach, 255U)]);
    __syncthreads();
    tile[threadIdx.x] = most;
  }
  if (threadIdx.x < 240 && i < n) {
    out[i] = tile[threadIdx.x];
  }
}

KERNEL splits_key(const float* in, float* out, unsigned long long key) {
  out[guarded_column()] = in[static_cast<int>(key) + guarded_column()] * (key >> 32);
}

KERNEL fills_near_diagonal(float* matrix, int n) {
  const int x = guarded_column();
  const int y = guarded_row();
  if (x < n && y < n && abs(x - y) <= 2) {
    matrix[y * n + x] = 1;
  }
}

KERNEL fills_upper_triangle(float* matrix, int n) {
  if (guarded_column() < n && guarded_column() > guarded_row()) {
    matrix[guarded_row() * n + guarded_column()] = 1;
  }
}

// Every thread starts alike, and nvcc lets the unrolled loop's counter rise to 0.
KERNEL sums_ring(const float* ring, float* out, int n) {
  float sum = 0;
  for (int first = 0; first < n; first += 128) {
    sum += ring[(first + threadIdx.x) % n];
  }
  if (guarded_column() < n) {
    out[guarded_column()] = sum;
  }
}

// Exclusive, so the last warp's total is not needed.
KERNEL scans_by_warps(const int* in, int* out) {
  __shared__ int totals[8];
  const unsigned lane = threadIdx.x % 32;
  int sum = in[guarded_column()];
  for (unsigned reach = 1; reach < 32; reach *= 2) {
    const int earlier = __shfl_up_sync(~0U, sum, reach);
    sum += lane >= reach ? earlier : 0;
  }
  if (lane == 31) {
    totals[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  const int before = __shfl_up_sync(~0U, sum, 1);
  sum = lane > 0 ? before : 0;
  for (unsigned warp = 0; warp < threadIdx.x / 32; ++warp) {
    sum += totals[warp];
  }
  out[guarded_column()] = sum;
}

// It loads whole pixels, and has no use for their alpha.
KERNEL sums_colours(const float* pixels, float* out) {
  __shared__ float channels[128];
  channels[threadIdx.x] = pixels[guarded_column()];
  __syncthreads();
  if (threadIdx.x % 4 == 0) {
    channels[threadIdx.x] += channels[threadIdx.x + 1] + channels[threadIdx.x + 2];
  }
  __syncthreads();
  if (threadIdx.x < 32) {
    out[blockIdx.x * 32 + threadIdx.x] = channels[4 * threadIdx.x];
  }
}

// Neighbouring blocks share a frame, which is no halo.
KERNEL sums_frame_changes(const float* frames, float* sums) {
  const float change = frames[guarded_column() + blockDim.x] - frames[guarded_column()];
  const float sum = sum_in_block(change, blockDim.x / 2);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
  }
}

// The last block takes the first rows, which are still in the cache.
KERNEL fills_rows_backwards(float* out, int rows, int width) {
  const int row = (gridDim.x - blockIdx.x - 1) * (blockDim.x / 32) + threadIdx.x / 32;
  if (row >= rows) {
    return;
  }
  for (int column = threadIdx.x % 32; column <= row % width; column += 32) {
    out[row * width + column] = 1;
  }
}

// As Triton makes it for 64 elements: all threads load, and the first 64 store.
KERNEL scales_with_spare_threads(float* values, int shift) {
  const float* own = values + blockIdx.x * 64 + (threadIdx.x + shift) % 64;
  float value = 0;
  asm volatile("ld.f32 %0, [%1];" : "=f"(value) : "l"(own));
  if (threadIdx.x < 64) {
    values[blockIdx.x * 64 + threadIdx.x] = 2 * value;
  }
}

// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
