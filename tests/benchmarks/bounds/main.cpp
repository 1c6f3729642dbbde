// bench_bounds time [FIRST]      times every option of every case on the local GPU
// bench_bounds measure [FIRST]   likewise through --measure, which also compares outputs
// bench_bounds score TIMES [MEASURED]   scores each choice by saved times, with no GPU
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <span>

#include <fmt/format.h>

#include <smfit/cuda/loaded_kernel.hpp>

#include "benchmarks/bounds/cases.hpp"
#include "gpu/local_gpu.hpp"

namespace smfit::bench {
namespace {

void print_times(bool compares_outputs, std::size_t first_case) {
  Environment environment = gpu::local_environment();
  environment.read_kernels = kernel_reader();
  environment.toolchain = installed_toolchain();
  if (!compares_outputs) {
    environment.measure_variants = [](const LoadableKernel& kernel, const auto& variants) {
      std::vector<Measured> results = cuda::measure_variants(kernel, variants);
      std::ranges::for_each(results, [](Measured& one) { one = {one.time_us}; });
      return results;
    };
  }
  std::vector<HeavyCase> cases = heavy_cases();
  for (HeavyCase& one : std::span(cases).subspan(std::min(first_case, cases.size()))) {
    std::cout << one.name << std::flush;
    one.question.measure = true;
    const BoundsAnswer answer = ask(one.question, environment);
    for (const BoundOption& option : answer.results.at(0).bounds.options) {
      if (option.measured) {
        std::cout << fmt::format("\t{}={:.2f}", option_key(option), option.measured->time_us);
        if (compares_outputs && option.measured->same_output != true) {
          std::cerr << one.name << ": " << option_key(option)
                    << " is not known to have the same output\n";
        }
      }
    }
    std::cout << '\n';
  }
}

/// Prints the geometric mean and the worst.
void print_ratios(std::string_view what, const std::vector<double>& ratios) {
  double logarithms = 0;
  for (const double ratio : ratios) {
    logarithms += std::log(ratio);
  }
  std::cout << fmt::format("{:44} {:.3f} / {:.3f} ({} cases)\n", what,
                           std::exp(logarithms / static_cast<double>(ratios.size())),
                           std::ranges::max(ratios), ratios.size());
}

void print_scores(const HeavyTimes& times, const HeavyTimes& measured) {
  std::map<std::string, std::vector<double>> ratios;
  for (HeavyCase& one : heavy_cases()) {
    const auto& own_us = times.at(one.name);
    const double best_us =
        std::ranges::min_element(own_us, {}, [](auto& entry) { return entry.second; })->second;
    const auto add = [&](const std::string& what, double ratio) {
      ratios["all: " + what].push_back(ratio);
      ratios[(one.is_held_out ? "held out: " : "tuning: ") + what].push_back(ratio);
    };
    const auto score = [&](const std::string& how, const Environment& environment) {
      const auto start = std::chrono::steady_clock::now();
      const Bounds bounds = ask(one.question, environment).results.at(0).bounds;
      ratios["seconds, " + how].push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      const std::string key = option_key(bounds.options.at(bounds.best.value()));
      const double compiled_us = own_us.at(option_key(bounds.options[0]));
      add(how + " over best", own_us.at(key) / best_us);
      add(how + " over as compiled", own_us.at(key) / compiled_us);
      std::cout << fmt::format("{:60} {:11} {:12} {:.2f}, best {:.2f}\n", one.name, how, key,
                               own_us.at(key) / compiled_us, best_us / compiled_us);
      return compiled_us;
    };
    add("as compiled over best", score("model", offline_environment()) / best_us);
    if (const auto other = measured.find(one.name); other != measured.end()) {
      const auto fastest =
          *std::ranges::min_element(other->second, {}, [](auto& entry) { return entry.second; });
      add("fastest of another run over best", own_us.at(fastest.first) / best_us);
    }
    one.question.kernel.arguments.clear();
    score("no --args", offline_environment());
  }
  for (const auto& [what, values] : ratios) {
    print_ratios(what, values);
  }
}

}  // namespace
}  // namespace smfit::bench

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  using namespace smfit::bench;
  if (arguments.at(0) == "score") {
    print_scores(load_heavy_times(arguments.at(1)),
                 arguments.size() > 2 ? load_heavy_times(arguments[2]) : HeavyTimes());
  } else {
    print_times(arguments[0] == "measure", arguments.size() > 1 ? std::stoul(arguments[1]) : 0);
  }
} catch (const std::exception& error) {
  std::cout << '\n';
  std::cerr << error.what() << '\n';
  return 1;
}
