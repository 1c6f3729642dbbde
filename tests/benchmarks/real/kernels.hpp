// Kernels of other people's programs, each with its author's launch and trials of others.
#pragma once

#include <cstdio>
#include <ctime>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <smfit/error.hpp>
#include <smfit/query.hpp>

namespace smfit::bench {

struct Trial {
  Launch launch;
  std::optional<int> min_blocks;
  bool is_same = false;
  std::optional<double> time_us;
};

struct RealKernel {
  std::string program;
  std::string name;
  std::shared_ptr<const std::string> ptx;
  Query query;  ///< at its author's launch
  double time_us = 0;
  std::vector<Trial> trials;
};

/// `lines_path` has a JSON object a line: {program, launch, trials}, where `launch` is an entry of
/// a recording. FOLDER/PROGRAM is the program, or a folder of its PTX. `pattern` is part of either
/// name.
void for_each_real_kernel(const std::string& ptx_folder, const std::string& lines_path,
                          const std::string& pattern,
                          const std::function<void(const RealKernel&)>& visit);

/// The whole of a program that adds each kernel to a Score, and prints that.
template <class Score>
int score_kernels(std::span<char* const> words) {
  try {
    if (words.size() < 3) {
      throw InputError("give PTX_FOLDER TRIALS.jsonl [PATTERN]");
    }
    Score score;
    for_each_real_kernel(words[1], words[2], words.size() > 3 ? words[3] : "",
                         [&](const RealKernel& kernel) { score.add(kernel); });
    score.print();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}

/// Adds the processor time that `work` takes, which other programs do not lengthen.
template <class Work>
auto with_time_ms(std::vector<double>& times_ms, const Work& work) {
  const std::clock_t start = std::clock();
  auto result = work();
  times_ms.push_back(1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  return result;
}

/// "median 12 ms, worst 840 ms"
[[nodiscard]] std::string times_text(std::vector<double> times_ms);

}  // namespace smfit::bench
