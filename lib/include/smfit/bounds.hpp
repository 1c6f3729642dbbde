// Which __launch_bounds__ makes a kernel fastest? <smfit/ask.hpp> has the question.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <smfit/query.hpp>

namespace smfit {

/// The kernel, assembled under one bound.
struct BoundOption {
  /// The second argument of __launch_bounds__; absent for the kernel as compiled.
  std::optional<int> min_blocks;
  bool spills_to_shared = false;
  Kernel kernel;
  std::shared_ptr<const std::string> cubin;
  std::vector<MachineInstruction> instructions;

  Launch launch;  ///< a kernel that loops over its grid gets one that suits its blocks per SM
  int blocks_per_sm = 0;  ///< 0 if it cannot launch
  double occupancy = 0;
  /// Both need the kernel's code. The first is the part of the instructions run that are spills,
  /// and the second the expected time over that of the first option that launches.
  std::optional<double> spill_share;
  std::optional<double> relative_time;
  /// The latter, with the model's error counted against it. Below 1, the gain is clear.
  std::optional<double> worst_relative_time;
  std::optional<Measured> measured;

  /// What to put before the kernel's name, and at the start of its body. Either can be empty.
  std::string declaration;
  std::string statement;
  std::string reason;
};

struct Bounds {
  std::vector<BoundOption> options;  ///< as compiled, and then by rising blocks per SM
  std::optional<std::size_t> best;   ///< absent if there are problems
  std::vector<Problem> problems;
  std::vector<Note> notes;
};

}  // namespace smfit
