#include "trials.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include <smfit/cuda/stopwatch.hpp>

namespace smfit::cuda {
namespace {

using smfit::detail::check_cuda;

/// Long enough to dwarf the events' resolution.
constexpr double ample_us = 300;

/// Lets a sample's launches queue up, or a short kernel would be timed at the host's pace.
void CUDART_CB hold_stream(void* /*unused*/) {
  std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(ample_us));
}

class Referee {
 public:
  Referee(const std::vector<Region>& regions, const std::vector<Contender>& contenders,
          const TrialRules& rules)
      : contenders_(contenders),
        rules_(rules),
        memory_(std::in_place, regions, rules.stream),
        compares_(!regions.empty()),
        results_(contenders.size()) {}

  Trials run() && {
    const Comparing comparing = run_reference();
    if (comparing == Comparing::done || rules_.may_repeat) {
      compares_ &= comparing == Comparing::done;
      for (std::size_t index = 0; index < contenders_.size(); ++index) {
        run_first_time(index);
      }
      time_again();
    }
    if (memory_) {
      memory_->restore_all();
    }
    return {comparing, std::move(results_)};
  }

 private:
  /// Absent if the GPU refuses it.
  std::optional<double> time_us(std::size_t index, int launches = 1) {
    const Contender& contender = contenders_[index];
    rules_.on_turn(index);
    if (memory_) {
      memory_->restore();
    }
    contender.before();
    check_cuda(cudaLaunchHostFunc(rules_.stream, hold_stream, nullptr), "cudaLaunchHostFunc");
    cudaError_t status = cudaSuccess;
    const double all_us = stopwatch_.time_us(rules_.stream, [&] {
      for (int count = 0; count < launches && status == cudaSuccess; ++count) {
        status = contender.launch();
      }
      static_cast<void>(cudaGetLastError());
    });
    check_cuda(index == 0 || results_[index].has_run ? status : cudaSuccess, "the launch");
    contender.after();
    return status == cudaSuccess ? std::optional(all_us / launches) : std::nullopt;
  }

  Comparing run_reference() {
    if (!memory_->keep_start()) {
      memory_.reset();
      return Comparing::no_room;
    }
    time_us(0);
    if (!memory_->keep_result()) {
      return Comparing::no_room;
    }
    const double first_us = time_us(0).value();
    constexpr double most_launches = 32;
    launches_ = rules_.may_repeat
                    ? static_cast<int>(std::clamp(ample_us / first_us, 1.0, most_launches))
                    : 1;
    return memory_->holds_result(rules_.tolerance) ? Comparing::done : Comparing::output_varies;
  }

  void run_first_time(std::size_t index) {
    constexpr double long_us = 20'000;
    TrialResult& result = results_[index];
    const std::optional<double> cold_us = time_us(index);
    if (!cold_us) {
      return;
    }
    result = {true,
              compares_ ? std::optional(index == 0 || memory_->holds_result(rules_.tolerance))
                        : std::nullopt,
              *cold_us};
    for (int sample = 0; sample < 3 && result.same_output != false &&
                         (sample == 0 || result.time_us < 2 * results_[0].time_us) &&
                         (result.time_us < long_us || sample == 0);
         ++sample) {
      result.time_us = std::min(result.time_us, time_us(index, launches_).value());
    }
    result.low_us = result.high_us = result.time_us;
  }

  /// The least of many noisy times is too low, so whatever might win is timed afresh. They take
  /// turns, so that a drifting clock favours none.
  void time_again() {
    constexpr std::size_t least_rounds = 3;
    constexpr std::size_t most_rounds = 15;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    std::vector<std::pair<std::size_t, std::vector<double>>> leaders;
    for (std::size_t index = 0; index < results_.size(); ++index) {
      if (const TrialResult& result = results_[index];
          result.has_run && result.same_output != false &&
          result.time_us <= 1.05 * results_[0].time_us) {
        leaders.push_back({index, {}});
      }
    }
    for (std::size_t round = 0;
         round < least_rounds ||
         (round < most_rounds && std::chrono::steady_clock::now() < deadline);
         ++round) {
      for (auto& [index, samples_us] : leaders) {
        samples_us.push_back(time_us(index, launches_).value());
      }
    }
    for (auto& [index, samples_us] : leaders) {
      std::ranges::sort(samples_us);
      TrialResult& result = results_[index];
      result.time_us = samples_us[samples_us.size() / 2];
      result.low_us = samples_us[samples_us.size() / 4];
      result.high_us = samples_us[samples_us.size() - 1 - samples_us.size() / 4];
    }
  }

  const std::vector<Contender>& contenders_;
  const TrialRules& rules_;
  std::optional<SavedMemory> memory_;
  bool compares_;
  smfit::detail::Stopwatch stopwatch_;
  int launches_ = 1;
  std::vector<TrialResult> results_;
};

}  // namespace

Trials run_trials(const std::vector<Region>& regions, const std::vector<Contender>& contenders,
                  const TrialRules& rules) {
  return Referee(regions, contenders, rules).run();
}

}  // namespace smfit::cuda
