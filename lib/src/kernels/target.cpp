#include "kernels/target.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "devices/names.hpp"

namespace smfit::inspect {
namespace {

/// NVIDIA promises no binary compatibility to, from or between these Tegra parts.
bool is_tegra(ComputeCapability capability) {
  constexpr std::array<ComputeCapability, 7> parts{
      {{3, 2}, {5, 3}, {6, 2}, {7, 2}, {8, 7}, {10, 1}, {11, 0}}};
  return std::find(parts.begin(), parts.end(), capability) != parts.end();
}

/// CUDA 13 renamed Thor from 10.1.
ComputeCapability as_named_today(ComputeCapability capability) {
  return capability == ComputeCapability{10, 1} ? ComputeCapability{11, 0} : capability;
}

}  // namespace

CodeTarget target_from_sm_number(std::uint64_t number, TargetSuffix suffix) {
  constexpr std::uint64_t max_sm_number = 999;
  if (number < 10 || number > max_sm_number) {
    throw InputError(fmt::format("damaged: sm_{} is not an architecture", number));
  }
  return {{static_cast<int>(number / 10), static_cast<int>(number % 10)}, suffix};
}

std::optional<CodeTarget> try_parse_target(std::string_view text) {
  const bool is_bare_number = text.find_first_not_of("0123456789af") == std::string_view::npos;
  return parse_target_name((is_bare_number ? "sm_" : "") + std::string(text));
}

bool is_selected(CodeTarget target, std::span<const CodeTarget> selection) {
  return selection.empty() || std::ranges::any_of(selection, [&](CodeTarget wanted) {
           return wanted.compute_capability == target.compute_capability &&
                  (wanted.suffix == TargetSuffix::none || wanted.suffix == target.suffix);
         });
}

bool needs_cuda_13_2(CodeTarget target, ComputeCapability gpu) {
  const ComputeCapability code = target.compute_capability;
  return gpu == ComputeCapability{8, 7} && code.major == gpu.major && code < gpu;
}

bool cubin_runs_on(CodeTarget target, ComputeCapability gpu) {
  const ComputeCapability code = target.compute_capability;
  if (target.suffix == TargetSuffix::specific || is_tegra(code) || is_tegra(gpu)) {
    return as_named_today(code) == as_named_today(gpu) || needs_cuda_13_2(target, gpu);
  }
  return code.major == gpu.major && code.minor <= gpu.minor;
}

bool ptx_runs_on(CodeTarget target, ComputeCapability gpu) {
  return (target.suffix == TargetSuffix::none && !(gpu < target.compute_capability)) ||
         cubin_runs_on(target, gpu);
}

std::optional<CodeTarget> loaded_target(std::span<const CodeTarget> offered,
                                        ComputeCapability gpu) {
  const auto closeness = [&](CodeTarget target) {
    return std::tuple(target.compute_capability == gpu, target.compute_capability.minor,
                      target.suffix);
  };
  std::optional<CodeTarget> best;
  for (const CodeTarget target : offered) {
    if (cubin_runs_on(target, gpu) && (!best || closeness(*best) < closeness(target))) {
      best = target;
    }
  }
  return best;
}

std::int64_t without_reserve(std::int64_t linked_shared_bytes, ComputeCapability compiled_for) {
  constexpr std::int64_t reserve_bytes = 1024;
  const bool included = compiled_for.major >= 9 && linked_shared_bytes >= reserve_bytes;
  return included ? linked_shared_bytes - reserve_bytes : linked_shared_bytes;
}

std::int64_t without_logged_reserve(std::int64_t logged_shared_bytes,
                                    ComputeCapability compiled_for) {
  return compiled_for.major == 9 ? without_reserve(logged_shared_bytes, compiled_for)
                                 : logged_shared_bytes;
}

}  // namespace smfit::inspect

namespace smfit {

CodeTarget parse_code_target(std::string_view text) {
  if (const auto target = inspect::try_parse_target(text)) {
    return *target;
  }
  throw InputError(
      fmt::format("'{}' is not an architecture; write it like sm_80, sm_90a or sm_100f", text));
}

std::string to_string(CodeTarget target) {
  const char* suffix = target.suffix == TargetSuffix::specific ? "a"
                       : target.suffix == TargetSuffix::family ? "f"
                                                               : "";
  return fmt::format("sm_{}{}{}", target.compute_capability.major, target.compute_capability.minor,
                     suffix);
}

}  // namespace smfit
