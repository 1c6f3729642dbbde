// In a whole run, puts on the board what the program can learn of the GPU's work. Otherwise it does
// nothing. Any thread may use it.
#pragma once

#include <set>
#include <unordered_map>

#include "memory_map.hpp"
#include "runtime.hpp"

namespace smfit::recorder {

/// Rows of `row_bytes`, between memory of the GPU's and of the host's.
struct CopyToHost {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
  const void* symbol = nullptr;  ///< if it is from a variable, which `from` is an offset in
};

class Results {
 public:
  /// Before any copy, as it may write over an earlier one.
  void make_way_for(const CopyToHost& copy);
  /// After a copy. With a stream, it may still be under way there.
  void keep_copy(const CopyToHost& copy, std::optional<cudaStream_t> stream);
  /// Keeps the copies that have ended. The program is about to learn that some work has.
  void keep_arrived();

  void note_launch(const Row* row, cudaStream_t stream);
  void note_event(cudaEvent_t event, cudaStream_t stream);
  /// The managed and pinned memory that was given to the launches which the program has just waited
  /// for: those of a stream, those before an event, or all.
  void keep_shared_memory(std::optional<const void*> awaited);
  /// It is about to be freed, or the program to end. Waits for the GPU.
  void keep_memory(const Block& block);

  /// Their memory or their events are about to go.
  void drop_pending();

  /// Waiting for the whole GPU would spoil them.
  std::atomic<int> live_captures = 0;

  /// The program has called a function whose copies to the host are not followed.
  static void note_unwatched(std::string_view function);

 private:
  struct Pending {
    Result* result = nullptr;
    CopyToHost copy;
    cudaEvent_t end = nullptr;
  };

  template <class Take>
  void keep_pending(const Take& take);
  void keep_block(const Block& block);
  void fill(Result& result, const std::byte* first_row, std::size_t pitch);

  std::mutex mutex_;
  std::vector<Pending> pending_;
  std::map<const void*, std::set<const Row*>> launched_;  ///< by stream or event
  std::unordered_map<std::uint64_t, Slice<std::byte>> contents_by_hash_;
  std::size_t shared_bytes_ = 0;
  std::size_t device_bytes_ = 0;
};

/// The program is ending, or resetting this GPU: its last times and results go on the board.
void end_gpu_work(std::optional<int> gpu);

}  // namespace smfit::recorder
