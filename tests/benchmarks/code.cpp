// What does the checker make of all the PTX in some files, with no arguments, and how fast?
// It takes the kernels in a seeded random order, on all cores, and starts none after SECONDS.
//   bench_code GPU SECONDS FILE...
#include <algorithm>
#include <chrono>
#include <ctime>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include <fmt/format.h>

#include <smfit/check.hpp>
#include <smfit/devices.hpp>
#include <smfit/error.hpp>
#include <smfit/inspect.hpp>

namespace {

/// Of a block of 128 for a problem of 100,000, against one of 64.
std::string outcome_of(const smfit::Device& device, const smfit::KernelImage& image) {
  const smfit::Query query{.launch = {{128}, {}, {16'384}},
                           .work = smfit::Work{{100'000}},
                           .code = smfit::read_code(*image.ptx, image.name)};
  if (!query.code.analysis) {
    return query.code.why_not_read;
  }
  const smfit::Check found = check(device, query, smfit::Launch{{64}, {}, {16'384}});
  return fmt::format("{}, result {}", name(found.verdict), name(found.comparison->result));
}

double thread_time_ms() {
  timespec time{};
  static_cast<void>(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
  return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
}

void survey(const std::string& gpu, std::chrono::seconds limit,
            const std::vector<std::string>& files) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const smfit::Device device = smfit::DeviceDatabase().get(gpu);
  std::vector<smfit::KernelImage> images;
  smfit::KernelFilter filter{.gpus = {device.architecture.compute_capability}};
  filter.image_sink = [&](const smfit::KernelImage& image) {
    if (image.ptx) {
      images.push_back({.name = image.name, .ptx = image.ptx});
    }
  };
  static_cast<void>(read_kernels(files, filter, [](const auto& /*kernel*/, auto /*gpu*/) {}));
  std::shuffle(images.begin(), images.end(), std::mt19937());

  std::map<std::string, int> outcomes;
  std::vector<std::pair<double, std::string>> times_ms;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++;
         index < images.size() && std::chrono::steady_clock::now() < deadline; index = next++) {
      const double start_ms = thread_time_ms();
      const std::string outcome = outcome_of(device, images[index]);
      const std::lock_guard lock(mutex);
      ++outcomes[outcome];
      times_ms.emplace_back(thread_time_ms() - start_ms, images[index].name);
    }
  };
  std::vector<std::future<void>> workers(std::max(std::thread::hardware_concurrency(), 1U));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  for (const auto& [outcome, count] : outcomes) {
    fmt::print("{:7} {}\n", count, outcome);
  }
  std::ranges::sort(times_ms);
  if (!times_ms.empty()) {
    fmt::print("{} of {} kernels: median {:.1f} ms, slowest {:.0f} ms ({})\n", times_ms.size(),
               images.size(), times_ms[times_ms.size() / 2].first, times_ms.back().first,
               times_ms.back().second);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 4) {
      throw smfit::InputError("usage: bench_code GPU SECONDS FILE...");
    }
    survey(argv[1], std::chrono::seconds(std::stoi(argv[2])), {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
