#include "benchmarks/timing/fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include <fmt/ranges.h>

namespace smfit::bench {
namespace {

template <class Values>
using ListOf = std::array<double, sizeof(Values) / sizeof(double)>;

/// Where every fit starts: estimates from the project's own kernels, so that no fold learns of
/// another.
constexpr Constants start{
    {0.265, 1.34,  1.08,  0.615, 0.236,  0.0423, 0.141, 1.21, 0.2,  0.5,  1.5, 0.69, 3.3,
     0.316, 0.882, 0.687, 0.693, 1.56,   9.48,   1.26,  224,  2.66, 203,  681, 168,  1.86,
     5.25,  0.813, 1.78,  0.114, 0.0712, 0.13,   0.134, 9.2,  2940, 3.74, 0.5, 2.72, 85.8,
     0.974, 3.78,  7.79,  277,   1.6,    0.1,    0.003, 0.05, 0.1,  0.02, 0.05},
    {0.02, 0.7, 0.9, 0.5, 0.5, 0.7, 0.7, 0.5, 0.7, 0.7, 0.01, 0.005, 0.01, 0.005, 0.05, 0.05, 0.5,
     0.1}};

/// Changes one value at a time, by ever smaller factors. A change must earn its place, or values
/// that hardly matter would drift.
template <class Values, class Loss>
Values descend(const Values& from, double stiffness, const Loss& loss_of) {
  const auto first = std::bit_cast<ListOf<Values>>(from);
  auto values = first;
  const auto loss_now = [&] {
    double strain = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
      strain += std::pow(std::log(values.at(index) / first.at(index)), 2);
    }
    return loss_of(std::bit_cast<Values>(values)) + stiffness * strain;
  };
  double least = loss_now();
  for (const double step : {2.0, 1.4, 1.7, 1.15, 1.5, 1.25, 1.1}) {
    for (double& value : values) {
      for (const double factor : {step, 1 / step}) {
        constexpr double least_gain = 2e-5;
        double loss = least;
        do {
          least = loss;
          value *= factor;
          loss = loss_now();
        } while (loss < least - least_gain);
        value /= factor;
      }
    }
  }
  return std::bit_cast<Values>(values);
}

/// Mostly the loss from a choice among the near-best estimates, which is smooth in the rates; also
/// the error of all estimates, so that the rates keep their meaning.
double ranking_loss(const Sample& sample, const timing::Rates& rates) {
  constexpr double nearness = 0.01;
  std::vector<double> expected;
  double bias = 0;
  for (const TimedTraffic& launch : sample.launches) {
    expected.push_back(std::log(cost_of(launch.traffic, sample.device, rates).total() /
                                sample.device.clock_mhz.value()));
    bias +=
        (expected.back() - std::log(launch.time_us)) / static_cast<double>(sample.launches.size());
  }
  const double least = std::ranges::min(expected);
  const double best_us = std::ranges::min(sample.launches, {}, &TimedTraffic::time_us).time_us;
  double weights = 0;
  double chosen = 0;
  double error = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double real = std::log(sample.launches[index].time_us / best_us);
    const double weight = std::exp((least - expected[index]) / nearness);
    weights += weight;
    chosen += weight * std::min(real + 2 * real * real, 1 + real / 4);
    error += std::min(std::abs(expected[index] - least - real), 1.0) / (1 + 2 * real);
  }
  return chosen / weights + 0.6 * error / static_cast<double>(expected.size()) +
         0.01 * std::abs(bias);
}

/// Advice that is slower weighs several times what a missed gain does.
double advice_loss(const Sample& sample, const std::vector<timing::Cost>& costs,
                   const timing::Caution& caution) {
  constexpr double nearness = 0.007;
  constexpr double regret = 5;
  const TimedTraffic& old = sample.launches[0];
  double loss = 0;
  for (const bool of_bounds : {false, true}) {
    std::vector<std::pair<double, double>> gains_and_losses{{0, 0}};
    for (std::size_t index = 1; index < costs.size(); ++index) {
      if (const TimedTraffic& other = sample.launches[index]; other.is_bound == of_bounds) {
        const double real = std::clamp(std::log(other.time_us / old.time_us), -0.7, 0.7);
        gains_and_losses.emplace_back(
            std::log(sure_gain(old.traffic, costs[0], other.traffic, costs[index], caution)),
            0.005 + (real > 0 ? regret * real : real));
      }
    }
    const double surest = std::ranges::max(gains_and_losses).first;
    double weights = 0;
    double chosen = 0;
    for (const auto& [gain, own_loss] : gains_and_losses) {
      weights += std::exp((gain - surest) / nearness);
      chosen += std::exp((gain - surest) / nearness) * own_loss;
    }
    loss += chosen / weights;
  }
  return loss;
}

}  // namespace

Constants fit_constants(const std::vector<const Sample*>& samples) {
  // A program with many like kernels is not that many witnesses.
  std::map<std::string, double> counts;
  std::ranges::for_each(samples,
                        [&](const Sample* sample) { ++counts[sample->suite + sample->program]; });
  std::vector<double> weights;
  double all_weights = 0;
  for (const Sample* sample : samples) {
    constexpr double short_us = 15;
    all_weights += weights.emplace_back((sample->launches[0].time_us < short_us ? 0.3 : 1) /
                                        std::sqrt(counts[sample->suite + sample->program]));
  }
  const auto mean = [&](const auto& loss_of) {
    double sum = 0;
    for (std::size_t index = 0; index < samples.size(); ++index) {
      sum += weights[index] * loss_of(index);
    }
    return sum / all_weights;
  };
  Constants fitted;
  fitted.rates = descend(start.rates, 1e-4, [&](const timing::Rates& rates) {
    return mean([&](std::size_t index) { return ranking_loss(*samples[index], rates); });
  });
  std::vector<std::vector<timing::Cost>> costs(samples.size());
  for (std::size_t index = 0; index < samples.size(); ++index) {
    std::ranges::transform(samples[index]->launches, std::back_inserter(costs[index]),
                           [&](const TimedTraffic& launch) {
                             return cost_of(launch.traffic, samples[index]->device, fitted.rates);
                           });
  }
  fitted.caution = descend(start.caution, 2e-4, [&](const timing::Caution& caution) {
    return mean([&](std::size_t index) {
      return samples[index]->suite == "shapes"
                 ? 0
                 : advice_loss(*samples[index], costs[index], caution);
    });
  });
  return fitted;
}

std::string to_text(const Constants& constants) {
  return fmt::format("Rates: {:.3g}\nCaution: {:.3g}\n",
                     fmt::join(std::bit_cast<ListOf<timing::Rates>>(constants.rates), " "),
                     fmt::join(std::bit_cast<ListOf<timing::Caution>>(constants.caution), " "));
}

}  // namespace smfit::bench
