// What does the checker make of all the PTX in some files, with no arguments, and how fast?
//   bench_code GPU FILE...
#include <algorithm>
#include <chrono>
#include <map>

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

void survey(const std::string& gpu, const std::vector<std::string>& files) {
  const smfit::Device device = smfit::DeviceDatabase().get(gpu);
  std::map<std::string, int> outcomes;
  std::vector<std::pair<double, std::string>> times_ms;
  smfit::KernelFilter filter{.gpus = {device.architecture.compute_capability}};
  filter.image_sink = [&](const smfit::KernelImage& image) {
    const auto start = std::chrono::steady_clock::now();
    if (image.ptx) {
      ++outcomes[outcome_of(device, image)];
      times_ms.emplace_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
              .count(),
          image.name);
    }
  };
  static_cast<void>(read_kernels(files, filter, [](const auto& /*kernel*/, auto /*gpu*/) {}));
  for (const auto& [outcome, count] : outcomes) {
    fmt::print("{:7} {}\n", count, outcome);
  }
  std::ranges::sort(times_ms);
  if (!times_ms.empty()) {
    fmt::print("{} kernels: median {:.1f} ms, slowest {:.0f} ms ({})\n", times_ms.size(),
               times_ms[times_ms.size() / 2].first, times_ms.back().first, times_ms.back().second);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) {
      throw smfit::InputError("usage: bench_code GPU FILE...");
    }
    survey(argv[1], {argv + 2, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
