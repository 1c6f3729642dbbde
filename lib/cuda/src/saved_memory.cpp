#include "saved_memory.hpp"

#include <algorithm>
#include <array>

#include <smfit/core/arithmetic.hpp>
#include <smfit/cuda/check.hpp>

namespace smfit::cuda {
namespace {

using smfit::detail::check_cuda;

constexpr std::size_t vector_bytes = 16;

/// Sets *flag if a and b differ: in so many vectors, and then byte by byte up to `bytes`. It is PTX
/// so that this library needs no nvcc.
constexpr const char* compare_ptx = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry smfit_compare(.param .u64 a, .param .u64 b, .param .u64 vectors, .param .u64 bytes,
                              .param .u64 flag) {
  .reg .pred %done;
  .reg .b32 %index<4>;
  .reg .b64 %a, %b, %split, %end, %flag, %first, %stride, %step, %at, %from, %x<2>, %y<2>, %unlike;
  ld.param.u64 %a, [a];
  ld.param.u64 %b, [b];
  ld.param.u64 %split, [vectors];
  ld.param.u64 %end, [bytes];
  ld.param.u64 %flag, [flag];
  mov.u32 %index0, %ctaid.x;
  mov.u32 %index1, %ntid.x;
  mov.u32 %index2, %tid.x;
  mov.u32 %index3, %nctaid.x;
  mad.lo.u32 %index0, %index0, %index1, %index2;
  cvt.u64.u32 %first, %index0;
  mul.wide.u32 %stride, %index3, %index1;
  shl.b64 %split, %split, 4;
  shl.b64 %at, %first, 4;
  shl.b64 %step, %stride, 4;
  mov.u64 %unlike, 0;
BY_VECTORS:
  setp.ge.u64 %done, %at, %split;
  @%done bra REST;
  add.u64 %from, %a, %at;
  ld.global.v2.u64 {%x0, %x1}, [%from];
  add.u64 %from, %b, %at;
  ld.global.v2.u64 {%y0, %y1}, [%from];
  xor.b64 %x0, %x0, %y0;
  xor.b64 %x1, %x1, %y1;
  or.b64 %x0, %x0, %x1;
  or.b64 %unlike, %unlike, %x0;
  add.u64 %at, %at, %step;
  bra BY_VECTORS;
REST:
  add.u64 %at, %split, %first;
BY_BYTES:
  setp.ge.u64 %done, %at, %end;
  @%done bra END;
  add.u64 %from, %a, %at;
  ld.global.u8 %x0, [%from];
  add.u64 %from, %b, %at;
  ld.global.u8 %y0, [%from];
  xor.b64 %x0, %x0, %y0;
  or.b64 %unlike, %unlike, %x0;
  add.u64 %at, %at, %stride;
  bra BY_BYTES;
END:
  setp.eq.u64 %done, %unlike, 0;
  @!%done st.global.u8 [%flag], 1;
  ret;
})";

std::size_t padded(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  return (bytes + alignment - 1) / alignment * alignment;
}

void copy_on(cudaStream_t stream, void* to, const void* from, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
}

void wait_for(cudaStream_t stream) {
  check_cuda(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

}  // namespace

void add_pointer(std::span<Region> regions, std::uint64_t address,
                 std::span<const TypedStore> stores) {
  for (Region& region : regions) {
    if (region.holds(address)) {
      region.types.add_pointer(address, stores);
    }
  }
}

std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes) {
  void* start = nullptr;
  if (cudaMalloc(&start, bytes) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return nullptr;
  }
  return {static_cast<std::byte*>(start), [](std::byte* one) { cudaFree(one); }};
}

SavedMemory::SavedMemory(std::vector<Region> regions, cudaStream_t stream) : stream_(stream) {
  std::ranges::transform(regions, std::back_inserter(saved_),
                         [](const Region& region) { return Saved{region}; });
  if (!saved_.empty() && can_load_libraries()) {
    check_cuda(library_.emplace(compare_ptx).status(), "cudaLibraryLoadData");
  }
}

std::byte* SavedMemory::allocate(std::size_t bytes) {
  constexpr std::size_t spare_bytes = 64 << 20;  // for modules and stacks
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  check_cuda(cudaMemGetInfo(&free_bytes, &all_bytes), "cudaMemGetInfo");
  return bytes + spare_bytes > free_bytes
             ? nullptr
             : allocations_.emplace_back(allocate_on_gpu(bytes + 1)).get();
}

bool SavedMemory::keep(Copy copy, bool only_changed) {
  std::size_t bytes = padded(saved_.size());
  for (const Saved& saved : saved_) {
    bytes += saved.has_changed || !only_changed ? padded(saved.region.bytes) : 0;
  }
  std::byte* next = allocate(bytes);
  if (next == nullptr) {
    return false;
  }
  for (Saved& saved : saved_) {
    if (saved.has_changed || !only_changed) {
      copy_on(stream_, next, saved.region.start, saved.region.bytes);
      saved.*copy = next;
      next += padded(saved.region.bytes);
    } else {
      saved.*copy = saved.start;
    }
  }
  flags_ = next;
  return true;
}

bool SavedMemory::keep_start() {
  return saved_.empty() || keep(&Saved::start, false);
}

bool SavedMemory::keep_result() {
  unlike(&Saved::start);
  return saved_.empty() || keep(&Saved::result, true);
}

std::vector<const SavedMemory::Saved*> SavedMemory::unlike(Copy copy) {
  std::vector<char> flags(saved_.size(), 1);
  if (library_) {
    const void* kernel = library_->kernel("smfit_compare");
    check_cuda(cudaMemsetAsync(flags_, 0, flags.size(), stream_), "cudaMemsetAsync");
    std::byte* flag = flags_;
    for (Saved& saved : saved_) {
      constexpr unsigned threads = 256;
      constexpr std::size_t most_blocks = 4096;
      Region& region = saved.region;
      std::size_t vectors = region.address() % vector_bytes == 0 ? region.bytes / vector_bytes : 0;
      std::array<void*, 5> arguments{static_cast<void*>(&region.start),
                                     static_cast<void*>(&(saved.*copy)), &vectors, &region.bytes,
                                     static_cast<void*>(&flag)};
      const auto blocks =
          static_cast<unsigned>(std::min(region.bytes / vector_bytes / threads + 1, most_blocks));
      check_cuda(cudaLaunchKernel(kernel, blocks, threads, arguments.data(), 0, stream_),
                 "the comparison");
      ++flag;
    }
    copy_on(stream_, flags.data(), flags_, flags.size());
    wait_for(stream_);
  }
  std::vector<const Saved*> found;
  for (std::size_t index = 0; index < saved_.size(); ++index) {
    if (flags[index] != 0) {
      saved_[index].has_changed = true;
      found.push_back(&saved_[index]);
    }
  }
  return found;
}

bool SavedMemory::is_close(const Saved& saved, double tolerance) const {
  constexpr std::size_t piece_bytes = 4 << 20;
  bool holds = true;
  std::vector<std::byte> expected;
  std::vector<std::byte> found;
  for (std::size_t offset = 0; offset < saved.region.bytes && holds; offset += piece_bytes) {
    expected.resize(std::min(piece_bytes, saved.region.bytes - offset));
    found.resize(expected.size());
    copy_on(stream_, expected.data(), saved.result + offset, expected.size());
    copy_on(stream_, found.data(), saved.region.start + offset, found.size());
    wait_for(stream_);
    holds = saved.region.types.compare(saved.region.address() + offset, expected, found, tolerance)
                .count == 0;
  }
  return holds;
}

bool SavedMemory::holds_result(double tolerance) {
  return std::ranges::all_of(unlike(&Saved::result),
                             [&](const Saved* saved) { return is_close(*saved, tolerance); });
}

void SavedMemory::restore() {
  for (const Saved& saved : saved_) {
    if (saved.has_changed) {
      copy_on(stream_, saved.region.start, saved.start, saved.region.bytes);
    }
  }
}

void SavedMemory::restore_all() {
  unlike(&Saved::start);
  restore();
  wait_for(stream_);
}

}  // namespace smfit::cuda
