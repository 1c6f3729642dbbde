#include "benchmarks/shapes/fit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <future>
#include <span>

#include <fmt/ranges.h>

#include <smfit/devices.hpp>

#include "model/search/blocks.hpp"

namespace smfit::bench {
namespace {

using RateList = std::array<double, sizeof(timing::Rates) / sizeof(double)>;

struct TimedTraffic {
  timing::Traffic traffic;
  double shared_bytes = 0;
  double log_slowdown = 0;
};

struct Sample {
  Device device;
  double best_us = 0;
  std::vector<TimedTraffic> blocks;
};

Sample sample_of(const Device& device, const Request& request, const CaseTimes& measured) {
  Sample sample{device, measured.times.front().time_us};
  search::Subject subject(device, request);
  for (const search::Proposal& entry : propose(subject, search::Breadth::usual)) {
    const Dim3& block = entry.launch.block;
    sample.blocks.push_back(
        {subject.estimator.traffic_at(entry.fill),
         static_cast<double>(request.kernel.static_shared_bytes +
                             total_bytes(request.dynamic_shared, volume(block))),
         std::log(measured.slowdown(block))});
  }
  return sample;
}

/// Mostly the loss from a choice among the near-best estimates, which is smooth in the rates; also
/// the error of all estimates, so that the rates keep their meaning.
double loss_of(const Sample& sample, const timing::Rates& rates) {
  constexpr double nearness = 0.005;
  std::vector<double> logs;
  logs.reserve(sample.blocks.size());
  for (const TimedTraffic& block : sample.blocks) {
    logs.push_back(
        std::log(cost_of(block.traffic, sample.device, block.shared_bytes, rates).total()));
  }
  const double least = std::ranges::min(logs);
  double weights = 0;
  double chosen = 0;
  double error = 0;
  for (std::size_t index = 0; index < logs.size(); ++index) {
    const double real = sample.blocks[index].log_slowdown;
    const double weight = std::exp((least - logs[index]) / nearness);
    weights += weight;
    chosen += weight * (real + 5 * real * real);
    error += std::abs(logs[index] - least - real) / (1 + 3 * real);
  }
  const double scale_error = least - std::log(sample.best_us * sample.device.clock_mhz.value());
  return chosen / weights + 0.3 * error / static_cast<double>(logs.size()) +
         0.02 * std::abs(scale_error);
}

}  // namespace

void fit_rates(const std::vector<Timings>& each_gpu) {
  std::vector<Sample> samples;
  for (const Timings& timings : each_gpu) {
    const Device device = DeviceDatabase().get(timings.gpu);
    for (const Case& one : load_cases("tuning", device)) {
      samples.push_back(sample_of(device, one.request, timings.by_name.at(one.name)));
    }
  }
  const auto mean_loss = [&](const RateList& list) {
    const auto sum_of = [&](std::span<const Sample> part) {
      double sum = 0;
      for (const Sample& sample : part) {
        sum += loss_of(sample, std::bit_cast<timing::Rates>(list));
      }
      return sum;
    };
    std::future<double> first_half =
        std::async(sum_of, std::span(samples).first(samples.size() / 2));
    const double rest = sum_of(std::span(samples).subspan(samples.size() / 2));
    return (first_half.get() + rest) / static_cast<double>(samples.size());
  };
  auto rates = std::bit_cast<RateList>(timing::Rates{});
  double least = mean_loss(rates);
  for (const double step : {2.0, 1.5, 2.0, 1.3, 1.5, 1.15, 1.3, 1.07}) {
    for (double& rate : rates) {
      for (const double factor : {step, 1 / step}) {
        // A change must earn its place, or rates that hardly matter would drift.
        constexpr double least_gain = 3e-5;
        double loss = least;
        do {
          least = loss;
          rate *= factor;
          loss = mean_loss(rates);
        } while (loss < least - least_gain);
        rate /= factor;
      }
    }
  }
  fmt::print("loss {:.4f}: {:.3g}\n", least, fmt::join(rates, " "));
}

}  // namespace smfit::bench
