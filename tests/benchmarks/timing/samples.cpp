#include "benchmarks/timing/samples.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>

#include <fmt/ranges.h>

#include <smfit/devices.hpp>
#include <smfit/error.hpp>

#include "support/text.hpp"

namespace smfit::bench {
namespace {

using TrafficList = std::array<double, sizeof(timing::Traffic) / sizeof(double)>;

template <class Ratio>
double geometric_mean_of(const std::vector<Choice>& choices, const Ratio& ratio) {
  double logarithms = 0;
  std::ranges::for_each(choices,
                        [&](const Choice& choice) { logarithms += std::log(ratio(choice)); });
  return std::exp(logarithms / static_cast<double>(choices.size()));
}

}  // namespace

void write_sample(std::ostream& out, const Sample& sample) {
  out << fmt::format("{}\t{}\t{}\t{}\n", sample.suite, sample.program, sample.kernel,
                     sample.device.name);
  for (const TimedTraffic& launch : sample.launches) {
    out << fmt::format("\t{}\t{:d}\t{:.5g}\t{:.5g}\n", launch.label, launch.is_bound,
                       launch.time_us, fmt::join(std::bit_cast<TrafficList>(launch.traffic), " "));
  }
}

std::vector<Sample> load_samples(const std::string& path) {
  std::vector<Sample> samples;
  const DeviceDatabase devices;
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> cells = text::split(line.starts_with('#') ? "" : line, '\t');
    if (cells.size() == 4) {
      samples.push_back({cells[0], cells[1], cells[2], devices.get(cells[3])});
    } else if (!cells.empty()) {
      TrafficList traffic{};
      const std::vector<std::string> numbers = text::split(cells.at(4), ' ');
      if (numbers.size() != traffic.size() || samples.empty()) {
        throw InputError(path + " counts other traffic than the model does; extract it again");
      }
      std::ranges::transform(numbers, traffic.begin(),
                             [](const std::string& number) { return std::stod(number); });
      samples.back().launches.push_back({cells[1], cells[2] == "1", std::stod(cells[3]),
                                         std::bit_cast<timing::Traffic>(traffic)});
    }
  }
  if (samples.empty()) {
    throw InputError(path + " has no timings");
  }
  return samples;
}

std::optional<Choice> choice_in(const Sample& sample, bool of_bounds, const Constants& constants) {
  constexpr double shortest_us = 20;
  const TimedTraffic& old = sample.launches.at(0);
  const timing::Cost old_cost = cost_of(old.traffic, sample.device, constants.rates);
  std::optional<Choice> choice;
  double surest = 1;
  for (const TimedTraffic& other : std::span(sample.launches).subspan(1)) {
    if (other.is_bound != of_bounds || old.time_us < shortest_us) {
      continue;
    }
    choice = choice.value_or(Choice{});
    choice->best = std::min(choice->best, other.time_us / old.time_us);
    if (const double gain =
            sure_gain(old.traffic, old_cost, other.traffic,
                      cost_of(other.traffic, sample.device, constants.rates), constants.caution);
        gain > surest) {
      surest = gain;
      choice->picked = other.time_us / old.time_us;
      choice->launch = &other;
    }
  }
  return choice;
}

double Tally::over_best() const {
  return possible_gain() / gain();
}

double Tally::gain() const {
  return geometric_mean_of(choices, [](const Choice& choice) { return 1 / choice.picked; });
}

double Tally::possible_gain() const {
  return geometric_mean_of(choices, [](const Choice& choice) { return 1 / choice.best; });
}

double Tally::worst() const {
  return std::ranges::max(choices, {}, &Choice::picked).picked;
}

std::ptrdiff_t Tally::slower_than(double ratio) const {
  return std::ranges::count_if(choices,
                               [&](const Choice& choice) { return choice.picked > ratio; });
}

std::ptrdiff_t Tally::moves() const {
  return std::ranges::count_if(choices,
                               [](const Choice& choice) { return choice.launch != nullptr; });
}

}  // namespace smfit::bench
