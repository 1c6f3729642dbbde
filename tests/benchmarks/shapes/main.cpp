// How much slower than the best block shape is recommend's first choice, beside the usual ones?
#include <algorithm>
#include <chrono>
#include <exception>

#include <fmt/ranges.h>

#include <smfit/cuda/adapters.hpp>

#include "benchmarks/shapes/measure.hpp"
#include "files.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

constexpr const char* usage = R"(usage: bench_shapes COMMAND
  time FILE      time every shape on the GPU, in a few minutes, and save the times
  score FILE     compare each way to choose a block with saved times
  speed          time the analysis and ranking itself
  results        run the recommendations on the GPU, and compare what they compute
  counters       launch each case for a profiler, and print the sectors that are expected)";

using Columns = std::array<std::vector<double>, choosers.size()>;

std::vector<Case> timed_cases(const Device& device) {
  std::vector<Case> cases = load_cases("tuning", device);
  std::ranges::move(load_cases("held_out", device), std::back_inserter(cases));
  return cases;
}

void print_scores(const Timings& timings) {
  const Device device = DeviceDatabase().get(timings.gpu);
  fmt::print("{:42} {:>8} {:>10} {:>10} {:>7}\n", timings.gpu, "best us", "best", "chosen",
             fmt::join(choosers, " "));
  std::map<std::string, Columns> by_set;
  for (const Case& one : timed_cases(device)) {
    const CaseTimes& measured = timings.by_name.at(one.name);
    const auto blocks = choices_for(device, one, measured);
    fmt::print("{:8} {:33} {:8.1f} {:>10} {:>10}", one.set, one.name, measured.times[0].time_us,
               text::dims(measured.times[0].block), text::dims(blocks[0]));
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const double slowdown = measured.slowdown(blocks.at(index));
      by_set[one.set].at(index).push_back(slowdown);
      by_set["all"].at(index).push_back(slowdown);
      fmt::print(" {:7.3f}", slowdown);
    }
    fmt::print("\n");
  }
  for (const auto& [set, columns] : by_set) {
    fmt::print("{:8} {:3}, mean / worst:", set, columns[0].size());
    for (const std::vector<double>& column : columns) {
      fmt::print("  {:.3f} / {:.2f}", summarize(column).geometric_mean, summarize(column).worst);
    }
    fmt::print("\n");
  }
}

void print_speed(const Device& device) {
  std::vector<Case> cases = timed_cases(device);
  std::ranges::move(load_cases("shape_bound", device), std::back_inserter(cases));
  std::multimap<double, std::string> by_ms;
  for (const Case& one : cases) {
    const auto start = std::chrono::steady_clock::now();
    Request request = one.request;
    request.code.analysis = read_code(*one.image.ptx, one.image.name).analysis;
    static_cast<void>(recommend(device, request));
    by_ms.emplace(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count(),
        one.name);
  }
  fmt::print("{} cases: median {:.1f} ms, slowest {:.1f} ms ({})\n", by_ms.size(),
             std::next(by_ms.begin(), std::ssize(by_ms) / 2)->first, by_ms.rbegin()->first,
             by_ms.rbegin()->second);
}

bool print_results(const Device& device) {
  int launches = 0;
  std::size_t wrong = 0;
  for (const char* set : {"shape_bound", "tuning", "held_out"}) {
    for (const Case& one : load_cases(set, device)) {
      if (!one.right_launch && !one.halves && !one.rows && !one.loops &&
          one.threads == one.request.work->size) {
        continue;  // any block that covers the problem is right
      }
      const bool is_large = volume(one.request.work->size) > 6'000'000;
      const Comparison comparison = compare_results(device, one, is_large ? 1 : 8);
      launches += comparison.launches;
      wrong += comparison.wrong.size();
      if (!comparison.wrong.empty()) {
        fmt::print("{} differs at {}\n", one.name, fmt::join(comparison.wrong, ", "));
      }
    }
  }
  fmt::print("{} of {} recommended launches gave other results\n", wrong, launches);
  return wrong == 0;
}

bool run_command(const std::string& command, const std::vector<std::string>& files) {
  const DeviceDatabase database;
  if (command == "time" && files.size() == 1) {
    const Device device = cuda::use_device(0, database);
    Timings timings{device.name};
    for (const Case& one : timed_cases(device)) {
      fmt::print(stderr, "{}\n", one.name);
      timings.by_name[one.name] = time_case(device, one);
      cli::write_file(files[0], to_toml(timings));
    }
  } else if (command == "score" && files.size() == 1) {
    print_scores(load_timings(files[0]));
  } else if (command == "speed") {
    print_speed(database.get("h100"));
  } else if (command == "results") {
    return print_results(cuda::use_device(0, database));
  } else if (command == "counters") {
    const Device device = cuda::use_device(0, database);
    for (const Case& one : timed_cases(device)) {
      launch_for_counters(device, one);
    }
  } else {
    throw InputError(usage);
  }
  return true;
}

}  // namespace
}  // namespace smfit::bench

int main(int argc, char** argv) {
  try {
    return smfit::bench::run_command(argc > 1 ? argv[1] : "",
                                     {argv + std::min(argc, 2), argv + argc})
               ? 0
               : 1;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
