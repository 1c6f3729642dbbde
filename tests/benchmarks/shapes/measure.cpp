#include "benchmarks/shapes/measure.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <cuda_runtime.h>
#include <fmt/format.h>

#include <smfit/cuda/loaded_kernel.hpp>
#include <smfit/cuda/stopwatch.hpp>

#include "ask/measure.hpp"
#include "model/geometry.hpp"
#include "model/search/subject.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

using detail::check_cuda;

/// Every block of whole warps that launches, short of those twice as long as the problem.
std::vector<Dim3> all_blocks(const Device& device, const Case& one) {
  const Architecture& arch = device.architecture;
  const std::int64_t most = largest_block(arch, one.request.kernel, one.request.dynamic_shared);
  const Dim3& size = one.threads;
  std::vector<Dim3> blocks;
  for (std::int64_t z = 1; z <= std::min(2 * size.z, arch.max_block.z); ++z) {
    for (std::int64_t y = 1; y <= 2 * size.y && y * z <= most; ++y) {
      for (std::int64_t x = 1; x * y * z <= most; ++x) {
        const Dim3 block{x, y, z};
        if (volume(block) % warp_size == 0 && one.allows(block) &&
            (is_flat(size) || x <= std::max<std::int64_t>(2 * size.x, warp_size)) &&
            fits_within(*one.launch_at(device, block).grid, arch.max_grid)) {
          blocks.push_back(block);
        }
      }
    }
  }
  return blocks;
}

int api_threads_of(const Case& one) {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  check_cuda(cudaLibraryLoadData(&library, one.image.machine_code->c_str(), nullptr, nullptr, 0,
                                 nullptr, nullptr, 0),
             "cudaLibraryLoadData");
  check_cuda(cudaLibraryGetKernel(&kernel, library, one.image.name.c_str()),
             "cudaLibraryGetKernel");
  int grid = 0;
  int threads = 0;
  check_cuda(cudaOccupancyMaxPotentialBlockSizeVariableSMem(
                 &grid, &threads, static_cast<const void*>(kernel),
                 [&](int size) {
                   return static_cast<std::size_t>(total_bytes(one.request.dynamic_shared, size));
                 }),
             "cudaOccupancyMaxPotentialBlockSizeVariableSMem");
  check_cuda(cudaLibraryUnload(library), "cudaLibraryUnload");
  return threads;
}

std::vector<Launch> recommended_launches(const Device& device, const Request& request) {
  std::vector<Launch> launches;
  for (const Candidate& candidate : recommend(device, request).candidates) {
    launches.push_back(launch_of(request, candidate));
  }
  return launches;
}

/// Sums differ in their last places with the order of adding.
bool is_close(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(a, b, [](float x, float y) {
    return std::bit_cast<int>(x) == std::bit_cast<int>(y) || std::abs(x - y) <= 2e-4F * std::abs(x);
  });
}

}  // namespace

CaseTimes time_case(const Device& device, const Case& one) {
  const LoadableKernel loadable = loadable_kernel(one.image, one.request);
  const std::vector<Launch> leading = recommended_launches(
      device, one.request_when(Told::code_and_arguments, most_measured_candidates));
  std::vector<KernelVariant> variants;
  std::ranges::transform(leading, std::back_inserter(variants), [&](const Launch& launch) {
    return KernelVariant{loadable.image, launch};
  });
  const std::vector<Measured> leading_times = cuda::measure_variants(loadable, variants);
  const auto fastest =
      std::ranges::min_element(leading_times, {}, &Measured::time_us) - leading_times.begin();
  CaseTimes measured{api_threads_of(one), leading[static_cast<std::size_t>(fastest)].block};

  const auto choices = choices_for(device, one, measured);
  std::vector<Dim3> weighed(choices.begin(), choices.end());
  for (const Told told : {Told::code_and_arguments, Told::code, Told::nothing}) {
    for (const ShapeEstimate& estimate : recommend(device, one.request_when(told)).estimates) {
      weighed.push_back(estimate.block);
    }
  }
  const auto is_weighed = [&](const ShapeTime& shape) {
    return std::ranges::count(weighed, shape.block) > 0;
  };

  cuda::LoadedKernel kernel(loadable);
  std::vector<ShapeTime>& times = measured.times;
  std::vector<Dim3> blocks = all_blocks(device, one);
  for (const Dim3& block : weighed) {
    if (std::ranges::count(blocks, block) == 0) {
      blocks.push_back(block);
    }
  }
  for (const Dim3& block : blocks) {
    times.push_back({block, kernel.run_us(one.launch_at(device, block))});
  }
  // One launch is enough to tell that an odd shape is far from the best.
  const double cutoff_us = 1.1 * std::ranges::min(times, {}, &ShapeTime::time_us).time_us + 1;
  std::erase_if(times, [&](const ShapeTime& shape) {
    return shape.time_us > cutoff_us && !is_weighed(shape);
  });
  // The median of rounds that lie apart, so that a passing disturbance favours none.
  const auto time_first = [&](std::size_t count) {
    const std::span timed = std::span(times).first(std::min(times.size(), count));
    std::vector<std::array<double, 3>> rounds_us(timed.size());
    for (std::size_t round = 0; round < 3; ++round) {
      for (std::size_t index = 0; index < timed.size(); ++index) {
        std::array<double, 3>& own_us = rounds_us[index];
        own_us.at(round) = kernel.time_us(one.launch_at(device, timed[index].block), 2);
        std::ranges::sort(std::span(own_us).first(round + 1));
        timed[index].time_us = own_us[1];
      }
    }
    std::ranges::sort(times, {}, &ShapeTime::time_us);
  };
  time_first(times.size());
  time_first(12);  // the least of many noisy times is too low
  const Dim3 best = times.front().block;
  std::erase_if(times,
                [&](const ShapeTime& shape) { return shape.block != best && !is_weighed(shape); });
  return measured;
}

Comparison compare_results(const Device& device, const Case& one, int candidates) {
  cuda::LoadedKernel kernel(loadable_kernel(one.image, one.request));
  const auto results_of = [&](const Launch& launch) {
    kernel.refill();
    kernel.run_us(launch);
    return kernel.buffers();
  };
  const auto right =
      results_of(one.right_launch ? *one.right_launch
                                  : one.launch_at(device, one.customary_block(256, warp_size)));
  Comparison comparison;
  for (const Told told : {Told::code_and_arguments, Told::code}) {
    const Request request = one.request_when(told, candidates);
    for (const Candidate& candidate : recommend(device, request).candidates) {
      if (candidate.verdict != Verdict::ok) {
        continue;
      }
      const Launch launch = launch_of(request, candidate);
      ++comparison.launches;
      if (!std::ranges::equal(right, results_of(launch), is_close)) {
        comparison.wrong.push_back(text::dims(launch.block) + " in " + text::dims(*launch.grid));
      }
    }
  }
  return comparison;
}

void launch_for_counters(const Device& device, const Case& one) {
  cuda::LoadedKernel kernel(loadable_kernel(one.image, one.request));
  search::Subject subject(device, one.request);
  for (const int width : {32, 8, 2}) {
    const Dim3 block = is_flat(one.threads) ? Dim3{128} : Dim3{width, 128 / width};
    std::array<double, 2> sectors{};
    std::array<double, 2> requests{1e-9, 1e-9};
    for (const timing::Stream& stream :
         subject.estimator.profile_at(subject.proposals_at(block).at(0).fill).streams) {
      const double count = stream.is_shared ? 0 : stream.count;
      requests.at(stream.is_store ? 1 : 0) += count;
      sectors.at(stream.is_store ? 1 : 0) +=
          count * timing::request_of(stream, block, subject.mapping).sectors;
    }
    fmt::print("expected,{},{},{:.2f},{:.2f}\n", one.name, text::dims(block),
               sectors[0] / requests[0], sectors[1] / requests[1]);
    kernel.run_us(one.launch_at(device, block));
    if (is_flat(one.threads)) {
      break;
    }
  }
}

}  // namespace smfit::bench
