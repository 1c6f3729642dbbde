// Finds work that a launch is too small to reach.
#pragma once

#include <smfit/query.hpp>

#include "model/check/survey.hpp"

namespace smfit::checking {

/// Work that a thread just outside the launch would do, and none inside it does.
struct Leftover {
  Ray ray;
  std::uint64_t address = 0;  ///< the first of that work
  ptx::Cell cell;
  /// The position along the ray from which a guard makes threads idle; absent if none does.
  std::optional<std::int64_t> end;
  /// The last address of that work, where it lies along one axis.
  std::optional<std::uint64_t> last_address;
  double reached_share = 1;
  /// Another value of this parameter would move the launch there, as when it is one of several.
  std::optional<std::size_t> offset_parameter;
  /// The launch is as long as this parameter says, and the guard lets one more through.
  std::optional<std::size_t> loose_parameter;
  /// Only another axis's index bounds this one, and the buffer may end where the launch does.
  bool may_be_rectangle = false;
  bool is_partial_pack = false;  ///< the work is less than one thread's items
};

/// Where the sizes of a launch's work come from.
enum class Sizes {
  given,
  work_guessed,  ///< the arguments are given, and the items for each thread are guessed from them
  from_problem,  ///< the arguments that guards compare with are taken to be the problem's extents
  made_up,
};

/// With `work`, the problem's size stands in for a guard that the kernel lacks, and has to bear out
/// one that is guessed.
[[nodiscard]] std::vector<Leftover> find_leftovers(Sampler& sampler, const Geometry& geometry,
                                                   const std::optional<Work>& work, Sizes sizes,
                                                   Survey& seen);

}  // namespace smfit::checking
