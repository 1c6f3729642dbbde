// The one way in which a launch comes to be offered: best first, each through the checker.
#pragma once

#include "model/search/blocks.hpp"

namespace smfit::search {

struct Vetted {
  std::vector<Proposal> offered;  ///< the best first
  std::vector<Proposal> weighed;  ///< all that were ranked, but for those that were turned down
  /// With an old launch, a few that show no fault, but were not shown to give its result.
  std::vector<Proposal> unproved;
  /// Without an old launch: why those offered are not known to be right.
  std::string doubt;
  bool depends_on_block = false;
  int turned_down = 0;
  /// Why the best of those was turned down, and its block.
  std::string objection;
  Dim3 objected_block;
  std::vector<Fault> faults;  ///< of that one
};

/// With an old launch, that and those that give its result. Without one, those that have no fault.
/// Without code, nothing is turned down.
[[nodiscard]] Vetted vet(Subject& subject);

/// For a query's launch that is wrong or refused: one near it that passes the check.
[[nodiscard]] std::optional<Launch> cure_for(Subject& subject, const Launch& launch);

}  // namespace smfit::search
