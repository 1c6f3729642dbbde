// Fits the time model to saved timings, and scores its advice.
#include <iostream>
#include <map>

#include <fmt/format.h>

#include <smfit/devices.hpp>
#include <smfit/error.hpp>

#include "benchmarks/timing/extract.hpp"
#include "benchmarks/timing/fit.hpp"

namespace smfit::bench {
namespace {

constexpr const char* usage = R"(usage: bench_timing COMMAND
  fit SAMPLES        fit every constant, and print them
  score SAMPLES      score the constants that the model has, on each suite
  validate SAMPLES   score each fifth of the programs by a fit to the others
  extract SUITE GPU FOLDER TRIALS.jsonl   print samples of real kernels; the inputs are bench_check's
  extract heavy      print those of bench_bounds)";

bool is_fitted(const Sample& sample) {
  return sample.suite != "cuda-samples" && !sample.suite.ends_with("-held-out");
}

class Scores {
 public:
  void add(const Sample& sample, const Constants& constants) {
    for (const bool of_bounds : {false, true}) {
      const std::optional<Choice> choice =
          sample.suite == "shapes" ? std::nullopt : choice_in(sample, of_bounds, constants);
      if (!choice) {
        continue;
      }
      const std::string kind = of_bounds ? "bounds, " : "launches, ";
      tallies_[kind + sample.suite].choices.push_back(*choice);
      if (is_fitted(sample) && sample.suite != "heavy") {
        tallies_[kind + "the fitted real suites"].choices.push_back(*choice);
      }
      if (choice->picked > (of_bounds ? 1.03 : 1.1) || choice->picked > 1.5 * choice->best) {
        fmt::print("{} {}: from {} to {} takes {:.2f}, the best {:.2f}\n", sample.program,
                   sample.kernel, sample.launches[0].label,
                   choice->launch != nullptr ? choice->launch->label : "itself", choice->picked,
                   choice->best);
      }
    }
  }

  void print() const {
    for (const auto& [what, tally] : tallies_) {
      fmt::print(
          "{:34} {:3} kernels, {:3} moved: over the best {:.3f}, gain {:.3f} of {:.3f}; {} slower "
          "by 3%, {} by 10%, worst {:.2f}\n",
          what, tally.choices.size(), tally.moves(), tally.over_best(), tally.gain(),
          tally.possible_gain(), tally.slower_than(1.03), tally.slower_than(1.1), tally.worst());
    }
  }

 private:
  std::map<std::string, Tally> tallies_;
};

void use_samples(const std::string& command, const std::string& path, const Device& device) {
  constexpr std::size_t folds = 5;
  std::vector<Sample> samples = load_samples(path);
  std::ranges::move(shape_samples("tuning", device), std::back_inserter(samples));
  std::map<std::string, std::size_t> fold_by_program;
  std::ranges::for_each(samples, [&](const Sample& sample) {
    fold_by_program.emplace(sample.program, fold_by_program.size() % folds);
  });
  const auto fit_without = [&](std::size_t fold) {
    std::vector<const Sample*> fitted;
    for (const Sample& sample : samples) {
      if (is_fitted(sample) && fold_by_program.at(sample.program) != fold) {
        fitted.push_back(&sample);
      }
    }
    return fit_constants(fitted);
  };
  if (command == "fit") {
    std::cout << to_text(fit_without(folds));
    return;
  }
  Scores scores;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const Constants constants = command == "score" ? Constants{} : fit_without(fold);
    for (const Sample& sample : samples) {
      if (fold_by_program.at(sample.program) == fold && (command == "score" || is_fitted(sample))) {
        scores.add(sample, constants);
      }
    }
  }
  scores.print();
}

void run_timing_command(const std::vector<std::string>& words) {
  const Device device = DeviceDatabase().get("h100");
  const auto print = [](const Sample& sample) {
    sample.launches.size() > 1 ? write_sample(std::cout, sample) : void();
  };
  if (words.size() == 2 && (words[0] == "fit" || words[0] == "score" || words[0] == "validate")) {
    use_samples(words[0], words[1], device);
  } else if (words == std::vector<std::string>{"extract", "heavy"}) {
    std::ranges::for_each(heavy_samples(), print);
  } else if (words.size() == 5 && words[0] == "extract") {
    for_each_real_kernel(words[3], words[4], "", [&](const RealKernel& kernel) {
      print(sample_of(words[1], kernel, DeviceDatabase().get(words[2])));
    });
  } else {
    throw InputError(usage);
  }
}

}  // namespace
}  // namespace smfit::bench

int main(int argc, char** argv) {
  try {
    smfit::bench::run_timing_command({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
