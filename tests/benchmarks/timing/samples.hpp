// Timed launches, each with the traffic that the model counts for it. They hold none of the code.
#pragma once

#include <iosfwd>
#include <span>

#include "model/timing/caution.hpp"

namespace smfit::bench {

struct TimedTraffic {
  std::string label;  ///< the launch
  bool is_bound = false;
  double time_us = 0;
  timing::Traffic traffic;
};

/// Launches of one kernel on one problem that all give its result. The first is its author's.
struct Sample {
  std::string suite;
  std::string program;
  std::string kernel;
  Device device;  ///< that timed it
  std::vector<TimedTraffic> launches;
};

/// A line for each launch, with tabs between its cells.
void write_sample(std::ostream& out, const Sample& sample);
[[nodiscard]] std::vector<Sample> load_samples(const std::string& path);

struct Constants {
  timing::Rates rates;
  timing::Caution caution;
};

/// Times over that of the author's launch.
struct Choice {
  double picked = 1;
  double best = 1;
  const TimedTraffic* launch = nullptr;
};

/// What the search would take, of the sample's launches or else of its bounds. Absent if it has
/// none of those, or is too short to be timed well.
[[nodiscard]] std::optional<Choice> choice_in(const Sample& sample, bool of_bounds,
                                              const Constants& constants = {});

/// Of choices of one kind.
struct Tally {
  std::vector<Choice> choices;

  [[nodiscard]] double over_best() const;
  [[nodiscard]] double gain() const;
  [[nodiscard]] double possible_gain() const;
  [[nodiscard]] double worst() const;
  [[nodiscard]] std::ptrdiff_t slower_than(double ratio) const;
  [[nodiscard]] std::ptrdiff_t moves() const;
};

}  // namespace smfit::bench
