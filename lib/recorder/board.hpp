// The memory that smfit shares with the processes that it records. All that they see is there at
// once, so a crash loses nothing, and there is no file to leave behind. It starts as zeros.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include <smfit/launch_rule.hpp>

#include "support/closeness.hpp"
#include "trial_result.hpp"

namespace smfit::recorder {

/// Holds the board's path.
inline constexpr const char* board_variable = "SMFIT_BOARD";

// docs/tune.md states these.
inline constexpr std::size_t most_rows = 16'384;
inline constexpr std::size_t most_shapes_per_kernel = 512;
inline constexpr std::size_t most_recorded_argument_sets = 256;  ///< of a kernel and a shape
inline constexpr std::size_t most_tuned_argument_sets = 2048;
inline constexpr std::size_t most_row_bytes = 16 << 20;  ///< in all
inline constexpr std::size_t most_results = 1 << 20;
inline constexpr std::size_t most_result_bytes = 1 << 30;  ///< past these, only a hash is kept
inline constexpr std::size_t heap_bytes = most_result_bytes + (256 << 20);

/// Items in the board's heap.
template <class Item>
struct Slice {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

/// An allocation.
struct Span {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool is_on_gpu = false;  ///< on the one that the launch is for, or managed
};

/// An address in the program's host code.
struct Caller {
  Slice<char> module;
  std::uint64_t address = 0;  ///< as that file has it
};

/// Launches of one kernel from one place, with one shape and one set of arguments, in one process.
struct Row {
  Slice<char> kernel;
  Slice<char> module;
  std::uint64_t definition = 0;  ///< the address there of the kernel's host function
  Slice<char> gpu;
  int sm_count = 0;
  int major = 0;
  int minor = 0;
  int registers = 0;
  std::uint64_t static_shared_bytes = 0;

  LaunchShape shape;  ///< as the program asked for it
  Dim3 cluster{0, 0, 0};
  bool is_cooperative = false;
  bool is_captured = false;
  bool has_arguments = false;
  Slice<std::byte> arguments;  ///< one after another
  Slice<std::uint32_t> argument_sizes;
  Slice<Span> buffers;
  Slice<Caller> callers;  ///< the innermost first

  std::int64_t count = 0;
  std::int64_t unlike_count = 0;  ///< those of them with other arguments, which got no row
  std::int64_t timed_count = 0;
  double timed_us = 0;
  double first_us = 0;
  // Of a captured launch: how often its graph ran, and an even share of that graph's time.
  std::int64_t graph_count = 0;
  double graph_share_us = 0;
  bool is_whole = false;
};

/// A kernel, or another build of it.
struct Build {
  Slice<char> kernel;
  Slice<char> cubin;                   ///< empty for the program's own code
  Slice<Slice<char>> variables;        ///< those that its code names
  std::uint64_t device_code_hash = 0;  ///< for `smfit run`: of the binary that was tuned
};

struct Entrant {
  LaunchShape shape;
  Build build;
  bool is_withdrawn = false;
  cuda::TrialResult result;
};

enum class TrialState { waiting, running, faulted, writes_hidden_variable, done };

/// What a kernel stores through an argument, or in a variable.
struct Target {
  std::uint64_t argument_offset = 0;  ///< of the pointer, within all the arguments
  Slice<char> variable;               ///< empty for an argument
  Slice<TypedStore> stores;
};

/// Other launches to try in place of one that the program makes. The first entrant is that one.
struct Trial {
  Slice<char> gpu;
  Slice<std::byte> arguments;
  Slice<std::byte> argument_mask;  ///< the bits that must be as in `arguments`
  Slice<Target> targets;
  Slice<Entrant> entrants;
  double tolerance = 0;
  double limit_s = 0;  ///< for each launch

  std::atomic<std::int64_t> launches_to_pass;
  std::atomic<TrialState> state;
  std::atomic<std::uint64_t> turn;  ///< the entrant that ran last
  std::atomic<int> process;
  cuda::Comparing comparing{};
  std::array<char, 200> error{};
};

/// A change to the launches of some kernels, as the source would have it.
struct PostedRule {
  Slice<Build> builds;  ///< one for each kernel; with a cubin, the rule is a launch bound
  Reshaping reshaping;
  Slice<GridRange> ranges;
  bool is_applied = false;  ///< if not, the launches that it would change are only timed

  std::atomic<double> time_us;  ///< in which one of those was running
  std::atomic<std::int64_t> launches;
  std::atomic<std::int64_t> unrecorded_launches;  ///< with no row of their own, and no proof
  std::atomic<std::int64_t> refused_launches;
  std::atomic<bool> is_in_graph;  ///< so its time includes all of that graph's
  std::atomic<bool> saw_other_code;
};

/// What a program can learn of the GPU's work.
enum class ResultKind {
  copy,
  shared_memory,  ///< managed or pinned, which the host reads in place
  device_memory   ///< when it is freed, or at the end
};

/// Rows of `row_bytes`, which lay `pitch` apart.
struct Result {
  ResultKind kind{};
  Span allocation;       ///< that it came from; empty if that is not known
  Slice<char> variable;  ///< if it came from one; the address is then an offset
  std::uint64_t address = 0;
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 1;
  std::uint64_t pitch = 0;

  std::uint64_t hash = 0;
  Slice<std::byte> content;  ///< empty once there is no more room
};

/// A static runtime that could not be redirected.
struct UnseenRuntime {
  Slice<char> module;
  Slice<char> wanted_library;  ///< empty unless the cause is that this was not found
};

struct Board {
  // Set by smfit.
  bool is_whole_run = false;  ///< all of the GPU's work is timed
  /// Of a whole run: it keeps no results, and times a stream's work only from wait to wait. Events
  /// between launches, and waits for results, keep streams from overlapping as they would.
  bool is_quiet = false;
  bool keeps_device_memory = false;
  std::size_t most_argument_sets = 0;
  Slice<Trial> trials;
  Slice<PostedRule> rules;
  /// For `smfit run`: the rules are applied on GPUs of this name, and nothing is recorded.
  Slice<char> tuned_gpu;
  Slice<Slice<char>> runtime_folders;  ///< where else than the loader to look for libcudart

  std::atomic<bool> saw_runtime;
  std::atomic<bool> saw_two_runtimes;
  std::atomic<bool> saw_streams_overlap;  ///< two were given work with no wait in between
  std::atomic<bool> reads_graph_nodes;    ///< so it may launch again what a rule has half changed
  std::atomic<bool> left_work_running;    ///< which was then neither timed nor compared
  std::atomic<double> busy_us;            ///< in which the GPU had work, of any kind
  std::atomic<double> seen_us;            ///< in which it ran launches and graphs that were seen
  UnseenRuntime unseen_runtime;
  Slice<char> other_gpu;       ///< that `smfit run` met
  Slice<char> unwatched_copy;  ///< a function by which results left the GPU unseen
  Slice<char> libraries;  ///< those of NVIDIA's that launch kernels unseen, with spaces between
  std::atomic<std::int64_t> dropped_launches;
  std::atomic<std::int64_t> dropped_results;
  std::atomic<std::uint64_t> row_count;
  std::atomic<std::uint64_t> row_bytes;
  std::atomic<std::uint64_t> result_count;
  std::atomic<std::uint64_t> result_bytes;
  std::atomic<std::uint64_t> heap_used;
  std::array<Row, most_rows> rows;
  std::array<Result, most_results> results;
  alignas(8) std::array<std::byte, heap_bytes> heap;

  [[nodiscard]] bool only_applies_rules() const { return tuned_gpu.count > 0; }
  [[nodiscard]] bool keeps_results() const { return is_whole_run && !is_quiet; }

  /// Empty if there is no room.
  template <class Item>
  Slice<Item> allocate(std::size_t count) {
    const std::uint64_t bytes = (count * sizeof(Item) + 7) / 8 * 8;
    const std::uint64_t offset = heap_used.fetch_add(bytes);
    return offset + bytes <= heap_bytes ? Slice<Item>{offset, count} : Slice<Item>{};
  }

  template <class Items>
  auto store(const Items& items) {
    const auto slice = allocate<std::ranges::range_value_t<Items>>(std::size(items));
    std::ranges::copy_n(std::begin(items), static_cast<std::ptrdiff_t>(slice.count),
                        (*this)[slice].begin());
    return slice;
  }

  /// Empty for a slice that a wayward program has overwritten.
  template <class Item>
  std::span<Item> operator[](const Slice<Item>& slice) {
    const bool is_within =
        slice.offset < heap_bytes && slice.count <= (heap_bytes - slice.offset) / sizeof(Item);
    return is_within ? std::span(reinterpret_cast<Item*>(&heap[slice.offset]), slice.count)
                     : std::span<Item>();
  }

  std::string_view text(const Slice<char>& slice) {
    return {(*this)[slice].data(), (*this)[slice].size()};
  }
};

}  // namespace smfit::recorder
