// Kernels of other people's programs, each with its author's launch and trials of others.
#pragma once

#include <functional>
#include <string>
#include <vector>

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

/// "median 12 ms, worst 840 ms"
[[nodiscard]] std::string times_text(std::vector<double> times_ms);

}  // namespace smfit::bench
