#include "targets.hpp"

#include <sstream>

#include <smfit/core.hpp>
#include <smfit/error.hpp>
#include <smfit/inspect.hpp>
#include <smfit/recommend.hpp>

#include "builds/budget.hpp"
#include "devices/device_query.hpp"
#include "kernels/names.hpp"
#include "model/check/other_sizes.hpp"
#include "model/search/subject.hpp"
#include "read/binary.hpp"
#include "read/cubin.hpp"
#include "read/json_input.hpp"
#include "read/log.hpp"
#include "read/profiles/profiles.hpp"
#include "read/profiles/recording.hpp"

namespace smfit::fuzz {
namespace {

template <typename Action>
void allowing_refusal(const Action& action) {
  try {
    action();
  } catch (const InputError&) {
    return;
  }
}

/// Whatever a parser accepts must be safe to calculate with.
void use(const CompiledKernel& kernel, std::optional<std::size_t> /*gpu_index*/ = {}) {
  const Dim3 block = kernel.required_block.value_or(Dim3{256});
  const volatile int blocks =
      occupancy(architecture(9, 0), to_kernel(kernel), block.x * block.y * block.z).blocks_per_sm;
  (void)blocks;
  (void)inspect::short_name(kernel);
  (void)inspect::matches(kernel, "*til?d*");
}

void assess(const CompiledKernel& kernel, std::optional<std::size_t> /*gpu_index*/) {
  static const Assessor assessor(DeviceDatabase(), {}, {});
  use(kernel);
  (void)assessor.assess(kernel, {}, {});
}

/// With a small budget, as damage often makes a loop endless. Returns whether that was ample.
bool is_quickly_checked(const Device& device, const Query& query) {
  constexpr std::int64_t steps = 100'000;
  search::Subject subject(device, query);
  checking::Checker& checker = subject.checker.value();
  checker.ration(steps);
  const checking::Judgement& judged = checker.judge(query.launch);
  checker.ration(steps);
  (void)checker.compare(query.launch, {{32}, {{9000}}, {128}, {}, query.launch.cooperative});
  Check sizes;
  checking::add_other_sizes(checker, query.launch, sizes, steps);
  return judged.verdict == Verdict::ok && judged.block_steps < steps / 10;
}

/// Varies with the input, so that selection is covered too.
KernelFilter filter_for(std::string_view data) {
  return data.size() % 3 == 1 ? KernelFilter{{}, {}, {{8, 6}, {9, 0}}} : KernelFilter{};
}

}  // namespace

void binary(std::string_view data) {
  allowing_refusal([&] {
    const auto use_all = [](const auto& /*module*/, auto& kernels, const auto& /*loaders*/) {
      for (const CompiledKernel& kernel : kernels) {
        use(kernel);
      }
    };
    (void)inspect::read_modules(inspect::find_modules(data), filter_for(data), use_all);
  });
}

void cubin(std::string_view data) {
  allowing_refusal([&] {
    for (CompiledKernel& kernel : inspect::parse_cubin(data, false).kernels) {
      kernel.demangled = inspect::demangle(kernel.name);
      use(kernel);
    }
  });
}

void log(std::string_view data) {
  allowing_refusal([&] {
    if (auto listing = inspect::parse_log(data, inspect::LogEvidence::any_figures)) {
      (void)inspect::deliver(std::move(*listing), filter_for(data), use);
    }
  });
}

void json(std::string_view data) {
  allowing_refusal([&] {
    inspect::JsonInput input = inspect::parse_json_input(data);
    if (auto* listing = std::get_if<inspect::Listing>(&input)) {
      (void)inspect::deliver(std::move(*listing), filter_for(data), use);
    }
  });
}

void budget(std::string_view data) {
  static const Assessor assessor(DeviceDatabase(), {}, {});
  allowing_refusal([&] {
    Budget rules(TomlTable::parse(data, "budget.toml"));
    CompiledKernel kernel{"tiled", "orchard::tiled", "", "", parse_code_target("sm_90"), 40, 4000};
    kernel.spills = false;
    kernel.stack_bytes = 16;
    std::vector<Violation> violations;
    rules.mark_matched(kernel);
    rules.check({kernel, {}, assessor.assess(kernel, {}, rules.launches_of(kernel).back().choice)},
                violations);
    rules.require_every_rule_matched("");
  });
}

void ptx(std::string_view data) {
  static const Device device = DeviceDatabase().get("h100");
  constexpr std::string_view marker = ".entry ";
  const std::size_t start = std::min(data.find(marker), data.size());
  const std::string_view rest = data.substr(std::min(start + marker.size(), data.size()));
  allowing_refusal([&] {
    const Launch launch = data.size() % 2 == 0 ? Launch{{64}, {{5000}}, {256}}
                                               : Launch{{8, 6}, {{3, 2}}, {}, {}, true};
    const Query query{{},
                      launch,
                      data.size() % 3 == 0 ? std::nullopt : std::optional(Work{{1000, 30}}),
                      read_code(data, rest.substr(0, rest.find('(')))};
    if (query.code.analysis && is_quickly_checked(device, query) && data.size() % 5 == 0) {
      (void)recommend(device, {.work = query.work, .code = query.code});
      (void)analyze(device, query);
    }
  });
}

void report(std::string_view data) {
  static const DeviceDatabase database;
  allowing_refusal([&] { (void)devices_in_device_query(data, database); });
  allowing_refusal([&] {
    std::istringstream nothing;
    std::optional<inspect::Listing> listing =
        inspect::is_torch_trace(data) ? inspect::parse_torch_trace(data, nothing)
                                      : inspect::parse_nsight_report(data, nothing).launches;
    if (!listing) {
      listing = inspect::parse_resource_usage(data);
    }
    if (listing) {
      (void)inspect::deliver(std::move(*listing), {}, assess);
    }
  });
}

void recording(std::string_view data) {
  allowing_refusal([&] { (void)inspect::deliver(inspect::parse_recording(data), {}, assess); });
}

}  // namespace smfit::fuzz
