#include "results.hpp"

#include <utility>

#include "timeline.hpp"

namespace smfit::recorder {
namespace {

// For each process; docs/tune.md states them.
constexpr std::size_t most_shared_bytes = std::size_t{1} << 30;
constexpr std::size_t most_device_bytes = std::size_t{1} << 29;
constexpr std::size_t sampled_rows = 128;
constexpr std::size_t sampled_row_bytes = 64 << 10;

/// Its place is taken at once, so that results are in the order of the program's calls.
Result* add_result(const Result& facts) {
  const std::uint64_t index = board()->result_count++;
  board()->dropped_results += index < most_results ? 0 : 1;
  return index < most_results ? &(board()->results.at(index) = facts) : nullptr;
}

std::pair<std::uintptr_t, std::uintptr_t> bytes_written_by(const CopyToHost& copy) {
  const auto first = reinterpret_cast<std::uintptr_t>(copy.to);
  return {first, first + (copy.rows - 1) * copy.to_pitch + copy.row_bytes};
}

}  // namespace

void Results::fill(Result& result, const std::byte* first_row, std::size_t pitch) {
  std::string joined;
  for (std::size_t row = 0; row < result.rows && result.rows > 1; ++row) {
    joined.append(reinterpret_cast<const char*>(first_row + row * pitch), result.row_bytes);
  }
  const std::string_view content =
      result.rows > 1
          ? joined
          : std::string_view(reinterpret_cast<const char*>(first_row), result.row_bytes);
  result.hash = std::hash<std::string_view>{}(content);
  const auto [known, is_new] = contents_by_hash_.try_emplace(result.hash);
  if (is_new && board()->result_bytes + content.size() <= most_result_bytes) {
    board()->result_bytes += content.size();
    known->second = board()->store(std::as_bytes(std::span(content)));
  }
  result.content = known->second;
}

template <class Take>
void Results::keep_pending(const Take& take) {
  const std::lock_guard lock(mutex_);
  if (pending_.empty()) {
    return;
  }
  const Unnoticed unnoticed;
  std::erase_if(pending_, [&](const Pending& pending) {
    if (!take(pending)) {
      return false;
    }
    cudaEventDestroy(pending.end);
    fill(*pending.result, static_cast<const std::byte*>(pending.copy.to), pending.copy.to_pitch);
    return true;
  });
}

void Results::make_way_for(const CopyToHost& copy) {
  keep_pending([written = bytes_written_by(copy)](const Pending& pending) {
    const auto [first, end] = bytes_written_by(pending.copy);
    return first < written.second && written.first < end &&
           cudaEventSynchronize(pending.end) == cudaSuccess;
  });
}

void Results::keep_arrived() {
  keep_pending([](const Pending& pending) { return cudaEventQuery(pending.end) == cudaSuccess; });
}

void Results::keep_copy(const CopyToHost& copy, std::optional<cudaStream_t> stream) {
  auto& memory = lasting<MemoryMap>();
  const auto from = reinterpret_cast<std::uintptr_t>(copy.from);
  const Block source = memory.holder_of(from).value_or(Block{});
  const bool is_to_pinned =
      memory.holder_of(reinterpret_cast<std::uintptr_t>(copy.to), &Block::is_copied_to).has_value();
  Result* const result = add_result(
      {ResultKind::copy,
       {source.address(), source.bytes},
       copy.symbol != nullptr ? board()->store(memory.name_of(copy.symbol)) : Slice<char>{},
       from,
       copy.row_bytes,
       copy.rows,
       copy.from_pitch});
  if (result == nullptr) {
    return;
  }
  // Waiting here would end the overlap of copies and kernels. A copy to pageable memory has waited.
  const Unnoticed unnoticed;
  cudaEvent_t end = nullptr;
  const bool is_pending = stream && is_to_pinned && cudaEventCreate(&end) == cudaSuccess &&
                          cudaEventRecord(end, *stream) == cudaSuccess;
  if (stream && !is_pending) {
    cudaStreamSynchronize(*stream);
  }
  const std::lock_guard lock(mutex_);
  is_pending ? pending_.push_back({result, copy, end})
             : fill(*result, static_cast<const std::byte*>(copy.to), copy.to_pitch);
}

void Results::drop_pending() {
  keep_arrived();
  const std::lock_guard lock(mutex_);
  board()->dropped_results += std::ssize(std::exchange(pending_, {}));
}

void Results::keep_block(const Block& block) {
  const bool is_too_large = block.place != Place::device && block.bytes > most_shared_bytes;
  const bool is_sampled = is_too_large || (block.place == Place::device &&
                                           block.bytes > sampled_rows * sampled_row_bytes);
  board()->dropped_results += is_too_large ? 1 : 0;
  const std::size_t pitch = (block.bytes - sampled_row_bytes) / (sampled_rows - 1) / 8 * 8;
  Result* const result = add_result(
      {block.place == Place::device ? ResultKind::device_memory : ResultKind::shared_memory,
       {block.address(), block.bytes},
       {},
       block.address(),
       is_sampled ? sampled_row_bytes : block.bytes,
       is_sampled ? sampled_rows : 1,
       is_sampled ? pitch : 0});
  if (result == nullptr) {
    return;
  }
  if (block.is_on_host()) {
    fill(*result, block.start, result->pitch);
    return;
  }
  // A copy leaves managed pages where they are, as reading them would not. Its stream waits for
  // none of the program's.
  std::vector<std::byte> copied(result->rows * result->row_bytes);
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (std::size_t row = 0; row < result->rows; ++row) {
    cudaMemcpyAsync(&copied[row * result->row_bytes], block.start + row * result->pitch,
                    result->row_bytes, cudaMemcpyDefault, stream);
  }
  board()->dropped_results += cudaStreamSynchronize(stream) == cudaSuccess ? 0 : 1;
  cudaStreamDestroy(stream);
  fill(*result, copied.data(), result->row_bytes);
}

void Results::note_launch(const Row* row, cudaStream_t stream) {
  if (board()->keeps_results() && row != nullptr && !row->is_captured) {
    const std::lock_guard lock(mutex_);
    launched_[stream].insert(row);
  }
}

void Results::note_event(cudaEvent_t event, cudaStream_t stream) {
  if (board()->keeps_results()) {
    const std::lock_guard lock(mutex_);
    launched_[event] = launched_[stream];
  }
}

void Results::keep_shared_memory(std::optional<const void*> awaited) {
  const std::lock_guard lock(mutex_);
  std::map<std::uint64_t, Block> by_serial;
  const auto [first, end] =
      awaited ? launched_.equal_range(*awaited) : std::pair(launched_.begin(), launched_.end());
  for (auto entry = first; entry != end; entry = launched_.erase(entry)) {
    for (const Row* const row : entry->second) {
      for (const Span& buffer : (*board())[row->buffers]) {
        const std::optional<Block> block = lasting<MemoryMap>().holder_of(buffer.address);
        if (block && block->place != Place::device) {
          by_serial[block->serial] = *block;
        }
      }
    }
  }
  for (const auto& [serial, block] : by_serial) {
    shared_bytes_ += block.bytes;
    if (const Unnoticed unnoticed; shared_bytes_ <= most_shared_bytes) {
      keep_block(block);
    } else {
      ++board()->dropped_results;
    }
  }
}

void Results::keep_memory(const Block& block) {
  if (!board()->keeps_results()) {
    return;
  }
  if (live_captures == 0) {
    lasting<Timeline>().mark(nullptr);
  }
  const Unnoticed unnoticed;
  if (live_captures > 0 || cudaDeviceSynchronize() != cudaSuccess) {
    ++board()->dropped_results;
    block.is_on_host() ? drop_pending() : void();
    return;
  }
  keep_arrived();
  const std::lock_guard lock(mutex_);
  // A buffer that only takes copies holds nothing that was not kept with those.
  if (block.place != Place::device && (block.is_used || !block.is_copied_to)) {
    keep_block(block);
  } else if (block.place == Place::device && board()->keeps_device_memory && block.is_used) {
    device_bytes_ += std::min(block.bytes, sampled_rows * sampled_row_bytes);
    device_bytes_ <= most_device_bytes ? keep_block(block)
                                       : static_cast<void>(++board()->dropped_results);
  }
}

void Results::note_unwatched(std::string_view function) {
  if (board()->unwatched_copy.count == 0) {
    board()->unwatched_copy = board()->store(function);
  }
}

void end_gpu_work(std::optional<int> gpu) {
  auto& timeline = lasting<Timeline>();
  timeline.mark(nullptr);
  // A kernel that is still running may never end.
  if (!timeline.finish()) {
    board()->left_work_running = true;
    lasting<Results>().drop_pending();
    return;
  }
  if (!board()->keeps_results()) {
    return;
  }
  for (const Block& block : lasting<MemoryMap>().blocks()) {
    if (gpu.value_or(block.gpu) == block.gpu && block.place != Place::registered) {
      lasting<Results>().keep_memory(block);
      lasting<MemoryMap>().remove(block.start);
    }
  }
  std::string libraries;
  for (const char* const name :
       {"cuBLAS", "cuDNN", "cuFFT", "cuRAND", "cuSOLVER", "cuSPARSE", "NCCL"}) {
    std::string file = std::string("lib") + name;
    std::ranges::transform(file, file.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    libraries +=
        loaded_libraries(file).empty() ? "" : std::string(libraries.empty() ? "" : " ") + name;
  }
  board()->libraries = libraries.empty() ? board()->libraries : board()->store(libraries);
}

}  // namespace smfit::recorder
