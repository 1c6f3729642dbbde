// What to try for one kernel, worked out with no GPU between two runs of the program.
#pragma once

#include "ask/kernel_source.hpp"
#include "model/search/vetting.hpp"
#include "tune/session.hpp"

namespace smfit::tuning {

/// One change to the source: another block and grid, or another bound.
struct Change {
  search::Proposal proposal;  ///< for the kernel's typical launch
  std::optional<BoundOption> bound;
  std::vector<std::string> lines;
  bool has_faulted = false;
  bool is_withdrawn = false;  ///< it is not to be run
};

/// A launch of the program's at which the changes are run.
struct Site {
  Recorded recorded;
  double weight_us = 0;                    ///< the time of all the kernel's launches of this shape
  std::vector<std::byte> argument_mask;    ///< the bits of its arguments that the checker relied on
  std::vector<Launch> launches;            ///< its own, and then one for each change
  std::vector<cuda::TrialResult> results;  ///< likewise, once it has been tried
  std::string obstacle;                    ///< why it could not be
};

class Plan {
 public:
  /// `recorded` has all the kernel's launches, the longest-running first; `source` is of that one.
  Plan(KernelSource source, std::vector<Recorded> recorded, const Environment& environment);

  /// Whether the checker finds the change right at the kernel's other launches with this block.
  [[nodiscard]] bool holds_elsewhere(const Change& change) const;

  std::vector<Site> sites;  ///< the typical one first; none if there is nothing to try
  std::vector<Change> changes;
  std::vector<std::string> variables;
  bool computes_reals = false;
  /// Why there is nothing to try, or no other block.
  std::optional<Note> note;

 private:
  [[nodiscard]] Request request_at(const Recorded& recorded) const;
  void add_launches(search::Subject& subject);
  void add_bounds(search::Subject& subject, const Environment& environment);
  void add_site(search::Subject& subject, const Recorded& recorded);

  KernelSource source_;
  std::vector<Recorded> recorded_;
  KernelCode code_;
};

}  // namespace smfit::tuning
