#include "code/shared_check.hpp"

#include <algorithm>

#include <smfit/core/arithmetic.hpp>

namespace smfit::ptx {
namespace {

/// Above any GPU's shared memory.
constexpr std::int64_t most_array_bytes = 1 << 19;
constexpr std::int64_t word_bytes = 4;

struct Word {
  bool is_read = false;
  bool is_written = false;
  // The last store whose address has two axes of threadIdx.
  std::uint32_t writer_place = UINT32_MAX;
  std::int32_t writer = 0;
};

struct ArrayUse {
  std::vector<Word> words;
  std::int64_t end_bytes = 0;
  bool is_read_by_data = false;
  bool is_written_by_data = false;
  bool is_updated_by_data = false;
  bool has_guessed_address = false;
};

class BlockWatcher {
 public:
  BlockWatcher(const Analysis& analysis, const Dim3& block,
               std::optional<std::int64_t> dynamic_bytes)
      : analysis_(analysis),
        block_(block),
        dynamic_bytes_(dynamic_bytes),
        arrays_(analysis.program.shared_arrays.size()) {}

  /// `first_thread` is the number of the first probe within the block.
  SharedFit watch(const Access& access, std::int64_t first_thread) {
    const Instruction& in = analysis_.program.instructions[access.place];
    for (Probes left = access.probes; left != 0; left &= left - 1) {
      const std::uint64_t address = access.addresses[first_of(left)];
      const auto index = static_cast<std::size_t>(address >> shared_array_shift) - 1;
      if (index >= arrays_.size()) {
        return access.doubt.is_data ? SharedFit::fits : SharedFit::overruns;
      }
      ArrayUse& array = arrays_[index];
      array.has_guessed_address |= access.doubt.is_guessed;
      if (access.doubt.is_data) {
        (in.op == Op::load    ? array.is_read_by_data
         : in.op == Op::store ? array.is_written_by_data
                              : array.is_updated_by_data) = true;
        break;
      }
      const auto offset =
          static_cast<std::int64_t>(address - base_address(index, shared_array_shift));
      if (offset < 0 || offset + in.bytes > size_of(index)) {
        return SharedFit::overruns;
      }
      if (!mark(array, access.place, offset,
                first_thread + static_cast<std::int64_t>(first_of(left)))) {
        return SharedFit::overlaps;
      }
    }
    return SharedFit::fits;
  }

  [[nodiscard]] SharedCheck verdict() const {
    SharedCheck check{SharedFit::fits};
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      const ArrayUse& array = arrays_[index];
      const std::int64_t stated_bytes = analysis_.program.shared_arrays[index].bytes;
      if (stated_bytes == 0) {
        check.dynamic_bytes = array.end_bytes;
        check.dynamic_is_in_doubt = array.is_read_by_data || array.is_written_by_data ||
                                    array.is_updated_by_data || array.has_guessed_address;
      }
      const SharedFit fit = fit_of(array, stated_bytes);
      check.fit = check.fit == SharedFit::fits ? fit : check.fit;
    }
    return check;
  }

 private:
  [[nodiscard]] std::int64_t size_of(std::size_t index) const {
    const std::int64_t stated_bytes = analysis_.program.shared_arrays[index].bytes;
    return std::min(stated_bytes > 0 ? stated_bytes : dynamic_bytes_.value_or(most_array_bytes),
                    most_array_bytes);
  }

  /// Returns false if another row's thread wrote the word from the same instruction.
  bool mark(ArrayUse& array, std::size_t place, std::int64_t offset, std::int64_t thread) const {
    const Instruction& in = analysis_.program.instructions[place];
    array.end_bytes = std::max(array.end_bytes, offset + in.bytes);
    array.words.resize(static_cast<std::size_t>(detail::divide_up(array.end_bytes, word_bytes)));
    const bool has_rows = in.op == Op::store && in.bytes >= word_bytes &&
                          std::popcount(analysis_.indexing.shared_axes[place]) > 1;
    for (std::int64_t number = offset / word_bytes; number * word_bytes < offset + in.bytes;
         ++number) {
      Word& word = array.words[static_cast<std::size_t>(number)];
      (in.op == Op::store ? word.is_written : word.is_read) = true;
      if (has_rows) {
        if (word.writer_place == place && word.writer % block_.x != thread % block_.x &&
            word.writer / block_.x != thread / block_.x) {
          return false;
        }
        word.writer_place = static_cast<std::uint32_t>(place);
        word.writer = static_cast<std::int32_t>(thread);
      }
    }
    return true;
  }

  static SharedFit fit_of(const ArrayUse& array, std::int64_t stated_bytes) {
    const auto count = [&](bool is_read, bool is_written) {
      return std::ranges::count_if(array.words, [&](const Word& word) {
        return word.is_read == is_read && word.is_written == is_written;
      });
    };
    if (array.is_written_by_data) {
      return SharedFit::fits;
    }
    // A table that data indexes, such as a histogram's, must be filled whole.
    const bool is_table = array.is_read_by_data || array.is_updated_by_data;
    const std::int64_t written = count(true, true) + count(false, true);
    if (count(true, false) > 0 || (is_table && written * word_bytes < stated_bytes)) {
      return SharedFit::reads_unwritten;
    }
    // A few are a halo's corners.
    return !is_table && 4 * count(false, true) > written ? SharedFit::leaves_unread
                                                         : SharedFit::fits;
  }

  const Analysis& analysis_;
  Dim3 block_;
  std::optional<std::int64_t> dynamic_bytes_;
  std::vector<ArrayUse> arrays_;
};

}  // namespace

SharedCheck check_shared(const Analysis& analysis, Prober& prober, RunSetup setup,
                         const Dim3& place_in_grid, std::optional<std::int64_t> dynamic_bytes) {
  constexpr std::int64_t batch = probe_count;
  const Dim3 block = setup.block;
  BlockWatcher watcher(analysis, block, dynamic_bytes);
  setup.follows_shared = true;
  bool used_guess = false;
  // From the last threads, which are the first to overrun an array.
  for (std::int64_t first = (volume(block) - 1) / batch * batch; first >= 0; first -= batch) {
    setup.running = 0;
    for (std::int64_t thread = first; thread < std::min(first + batch, volume(block)); ++thread) {
      setup.probes.at(static_cast<std::size_t>(thread - first)) = {
          {thread % block.x, thread / block.x % block.y, thread / (block.x * block.y)},
          place_in_grid};
      setup.running |= Probes{1} << (thread - first);
    }
    const Run run = prober.run(setup);
    for (const Access& access : run.accesses) {
      used_guess |= access.is_shared && access.doubt.is_guessed;
      if (const SharedFit fit = access.is_shared ? watcher.watch(access, first) : SharedFit::fits;
          fit != SharedFit::fits) {
        return {.fit = fit, .used_guess = used_guess};
      }
    }
    if (!run.is_finished) {
      return {};
    }
  }
  SharedCheck check = watcher.verdict();
  check.used_guess = used_guess;
  return check;
}

}  // namespace smfit::ptx
