// Kernels on tensor cores and mbarriers. `flaw` picks what is wrong with each; 0 is nothing.
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_fp16.h>
#include <mma.h>

// NOLINTBEGIN(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
#define KERNEL extern "C" __global__ void

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

__device__ void set_up(unsigned gate, int count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(gate), "r"(count) : "memory");
}

__device__ void await(unsigned gate, int parity) {
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::
          "r"(gate),
      "r"(parity)
      : "memory");
}

// One warp for each tile of 16 x 16, with no guard.
KERNEL whole_tiles(float* c, const half* a, const half* b, int n) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int at = 0; at < n; at += 16) {
    load_matrix_sync(left, a + blockIdx.y * 16 * n + at, n);
    load_matrix_sync(right, b + blockIdx.x * 16 * n + at, n);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + blockIdx.y * 16 * n + blockIdx.x * 16, sums, n, mem_row_major);
}

// Flaw 1 leaves out the barrier.
KERNEL padded_rows(unsigned* out, const half* in, int pitch, int flaw) {
  alignas(16) __shared__ half tile[16 * 24];
  for (int at = threadIdx.x; at < 256; at += blockDim.x) {
    tile[at / 16 * pitch + at % 16] = in[at];
  }
  if (flaw != 1) {
    __syncthreads();
  }
  unsigned held[4];
  const int lane = threadIdx.x % 32;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(held[0]), "=r"(held[1]), "=r"(held[2]), "=r"(held[3])
               : "r"(shared_address(tile + lane % 16 * pitch + lane / 16 * 8))
               : "memory");
  out[threadIdx.x] = held[0] ^ held[1] ^ held[2] ^ held[3];
}

// Only `rows` of A are filled, and `kept` of the result are stored.
KERNEL thin_rows(float* c, const unsigned* a, const unsigned* b, int rows, int kept) {
  __shared__ unsigned tile[16][4];
  const int row = threadIdx.x / 4;
  for (int at = threadIdx.x; at < rows * 4; at += 32) {
    tile[at / 4][at % 4] = a[at];
  }
  __syncwarp();
  float sums[4] = {};
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, "
      "%2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(tile[row][threadIdx.x % 4]), "r"(tile[row + 8][threadIdx.x % 4]), "r"(b[threadIdx.x]));
  for (int at = 0; at < 4; ++at) {
    if (row + at / 2 * 8 < kept) {
      c[(row + at / 2 * 8) * 8 + threadIdx.x % 4 * 2 + at % 2] = sums[at];
    }
  }
}

// The first warp fetches tiles for the second, through one buffer. Flaw 1: it does not wait until
// the buffer is free. 2: the other does not wait until it is full. 3: too many bytes are expected.
// 4: the parity never changes.
KERNEL handed_over(float* out, const float* in, int tiles, int bytes, int flaw) {
  alignas(16) __shared__ float tile[32];
  __shared__ std::uint64_t gates[2];
  const unsigned full = shared_address(gates);
  const unsigned empty = shared_address(gates + 1);
  if (threadIdx.x == 0) {
    set_up(full, 1);
    set_up(empty, 32);
  }
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < tiles; ++round) {
    if (threadIdx.x == 0) {
      if (flaw != 1) {
        await(empty, (round + 1) % 2);
      }
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full),
                   "r"(flaw == 3 ? 2 * bytes : bytes)
                   : "memory");
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, "
          "[%3];" ::"r"(shared_address(tile)),
          "l"(in + (blockIdx.x * tiles + round) * 32), "r"(bytes), "r"(full)
          : "memory");
    } else if (threadIdx.x >= 32) {
      if (flaw != 2) {
        await(full, flaw == 4 ? 0 : round % 2);
      }
      sum += tile[63 - threadIdx.x];
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty) : "memory");
    }
  }
  if (threadIdx.x >= 32) {
    out[blockIdx.x * 32 + threadIdx.x - 32] = sum;
  }
}

// Flaw 1: the tile is filled again while the copy may still read it.
KERNEL sent_out(float* out, int tiles, int flaw) {
  alignas(16) __shared__ float tile[64];
  for (int round = 0; round < tiles; ++round) {
    tile[threadIdx.x] = static_cast<float>(round);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
          "cp.async.bulk.commit_group;" ::"l"(out + round * 64),
          "r"(shared_address(tile))
          : "memory");
      if (flaw != 1) {
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
      }
    }
    __syncthreads();
  }
}

// libcu++'s own forms. The barrier is for `count` threads.
KERNEL with_library(float* out, const float* in, int count) {
  alignas(16) __shared__ float tile[128];
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  alignas(Barrier) __shared__ char storage[sizeof(Barrier)];
  Barrier& gate = *reinterpret_cast<Barrier*>(storage);
  if (threadIdx.x == 0) {
    init(&gate, count);
  }
  __syncthreads();
  cuda::memcpy_async(tile + threadIdx.x, in + blockIdx.x * 128 + threadIdx.x, sizeof(float), gate);
  gate.arrive_and_wait();
  out[blockIdx.x * 128 + threadIdx.x] = tile[127 - threadIdx.x];
}

// Flaw 1: the tiles are filled again before the product is waited for. 2: B starts too far on.
KERNEL group_product(float* c, const unsigned* a, const unsigned* b, int rounds, int flaw) {
  alignas(128) __shared__ unsigned left[512];
  alignas(128) __shared__ unsigned right[64];
  const auto descriptor = [](const unsigned* tile) {
    return std::uint64_t{256 / 16} << 32 | 128 / 16 << 16 | (shared_address(tile) & 0x3FFFF) >> 4;
  };
  float sums[4] = {};
  for (int round = 0; round < rounds; ++round) {
    for (int at = threadIdx.x; at < 512; at += blockDim.x) {
      left[at] = a[round * 512 + at];
    }
    if (threadIdx.x < 64) {
      right[threadIdx.x] = b[round * 64 + threadIdx.x];
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile(
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned;"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "l"(descriptor(left)), "l"(descriptor(right + (flaw == 2 ? 32 : 0)))
        : "memory");
    if (flaw != 1) {
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    }
    __syncthreads();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  for (int at = 0; at < 4; ++at) {
    c[threadIdx.x * 4 + at] = sums[at];
  }
}
// NOLINTEND(bugprone-narrowing-conversions, bugprone-implicit-widening-*)
