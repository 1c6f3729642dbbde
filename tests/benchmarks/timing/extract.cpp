#include "benchmarks/timing/extract.hpp"

#include <fmt/format.h>

#include "ask/asked_launch.hpp"
#include "ask/bounds.hpp"
#include "benchmarks/bounds/cases.hpp"
#include "benchmarks/shapes/timings.hpp"
#include "model/bounds/choice.hpp"
#include "model/requests.hpp"
#include "model/search/blocks.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

std::string label_of(const Launch& launch) {
  return text::dims(launch.block) + "/" + text::dims(launch.grid.value());
}

void add_bounds(const RealKernel& kernel, const Device& device, Sample& sample) {
  Bounds found{{{}}};
  std::map<int, double> times_us;
  for (const Trial& trial : kernel.trials) {
    if (trial.min_blocks && trial.is_same && trial.time_us &&
        trial.launch.block == kernel.query.launch.block) {
      found.options.push_back({trial.min_blocks});
      times_us[*trial.min_blocks] = *trial.time_us;
    }
  }
  if (times_us.empty()) {
    return;
  }
  const KernelSource source{.device = device, .image = {.name = kernel.name, .ptx = kernel.ptx}};
  found.options = assembled_bounds(source, kernel.query, found.options, offline_environment());
  const std::vector<timing::Traffic> traffic =
      bounds::weigh_options(device, kernel.query, *kernel.ptx, found);
  std::ranges::for_each(sample.launches,
                        [&](TimedTraffic& launch) { launch.traffic.squeeze = traffic[0].squeeze; });
  for (std::size_t index = 1; index < traffic.size(); ++index) {
    if (const BoundOption& option = found.options[index]; option.blocks_per_sm > 0) {
      sample.launches.push_back(
          {option_key(option), true, times_us.at(*option.min_blocks), traffic[index]});
    }
  }
}

}  // namespace

Sample sample_of(const std::string& suite, const RealKernel& kernel, const Device& device) {
  Request request = request_for(kernel.query);
  const Launch& old = request.old_launch.emplace(kernel.query.launch);
  search::Subject subject(device, request);
  Sample sample{suite,
                kernel.program,
                fmt::format("{:.48}", kernel.name),
                device,
                {{label_of(old), false, kernel.time_us, subject.weigh(old).traffic}}};
  if (!subject.checker || sample.launches[0].traffic.blocks == 0) {
    return sample;
  }
  for (const Trial& trial : kernel.trials) {
    if (!trial.min_blocks && trial.is_same && trial.time_us &&
        search::Subject(device, request).checker->compare(old, trial.launch).result ==
            SameResult::same) {
      if (const search::Proposal weighed = subject.weigh(trial.launch); weighed.blocks_per_sm > 0) {
        sample.launches.push_back({label_of(trial.launch), false, *trial.time_us, weighed.traffic});
      }
    }
  }
  add_bounds(kernel, device, sample);
  return sample;
}

std::vector<Sample> shape_samples(const std::string& set, const Device& device) {
  const Timings timings = load_timings(SMFIT_SOURCE_DIR "/tests/data/h100-shapes.toml");
  std::vector<Sample> samples;
  for (const Case& one : load_cases(set, device)) {
    Sample& sample = samples.emplace_back(Sample{"shapes", one.image.name, one.name, device});
    search::Subject subject(device, one.request);
    const std::vector<search::Proposal> proposals = propose(subject, search::Breadth::usual);
    for (const auto& [block, time_us] : timings.by_name.at(one.name).times) {
      const auto proposal = std::ranges::find(
          proposals, block, [](const search::Proposal& other) { return other.launch.block; });
      if (proposal != proposals.end()) {
        sample.launches.push_back({label_of(proposal->launch), false, time_us, proposal->traffic});
      }
    }
  }
  return samples;
}

std::vector<Sample> heavy_samples() {
  const HeavyTimes times = load_heavy_times(SMFIT_SOURCE_DIR "/tests/data/h100-bounds.tsv");
  const Environment environment = offline_environment();
  std::vector<Sample> samples;
  for (const HeavyCase& one : heavy_cases()) {
    const BoundsQuestion& question = one.question;
    Sample& sample = samples.emplace_back(
        Sample{one.is_held_out ? "heavy-held-out" : "heavy", question.kernel.pattern, one.name});
    const KernelSource source =
        kernel_on_each_gpu(question.gpus, question.kernel, environment).at(0);
    sample.device = source.device;
    Bounds found = ask(question, environment).results.at(0).bounds;
    const std::vector<timing::Traffic> traffic = bounds::weigh_options(
        source.device, query_for(question.launch, source, code_of(source, question.kernel)),
        *source.image.ptx, found);
    for (std::size_t index = 0; index < traffic.size(); ++index) {
      const BoundOption& option = found.options[index];
      if (const auto timed = times.at(one.name).find(option_key(option));
          timed != times.at(one.name).end() && option.blocks_per_sm > 0) {
        sample.launches.push_back({timed->first, index > 0, timed->second, traffic[index]});
      }
    }
  }
  return samples;
}

}  // namespace smfit::bench
