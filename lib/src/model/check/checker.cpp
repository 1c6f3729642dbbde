#include "model/check/checker.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/check/comparison.hpp"
#include "model/check/wording.hpp"
#include "model/clusters.hpp"
#include "model/geometry.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit::checking {
namespace {

using ptx::Event;

/// Far past any GPU's, but a refused launch can still say what its author meant.
constexpr std::int64_t largest_block = 8192;

std::vector<std::int64_t> key_of(const Launch& launch) {
  const Dim3 grid = launch.grid.value();
  const Dim3 cluster = launch.cluster.value_or(Dim3{0});
  return {launch.block.x, launch.block.y, launch.block.z, grid.x, grid.y, grid.z, cluster.x, cluster.y, cluster.z,
          total_bytes(launch.dynamic_shared, volume(launch.block)), launch.cooperative ? 1 : 0};
}

bool reads_register(const ptx::Program& program, int reg) {
  return std::ranges::any_of(program.instructions, [&](const ptx::Instruction& in) {
    return std::ranges::count(in.sources, reg, &ptx::Operand::reg) > 0;
  });
}

bool lies_within_block(const ptx::Finding& finding) {
  return (finding.event >= Event::outside_shared && finding.event <= Event::short_barrier && finding.event != Event::collision) ||
         finding.event >= Event::crowded_barrier || finding.event == Event::trap ||
         (finding.event == Event::collision && finding.detail >> ptx::space_shift != 0);
}

}  // namespace

Checker::Checker(const Device& device, const Kernel& kernel, const KernelCode& code, std::span<const Guess> guesses, const std::optional<Work>& work)
    : device_(device), kernel_(kernel), work_(work), bench_(*code.analysis, inputs_of(code, guesses)) {
  bench_.steps_left = most_steps;
}

Geometry Checker::geometry_of(const Launch& launch) {
  return {launch.block, launch.grid.value(), total_bytes(launch.dynamic_shared, volume(launch.block)), launch.cooperative};
}

void Checker::ration(std::int64_t steps) {
  const std::int64_t all = bench_.steps_left + reserved_steps_;
  bench_.steps_left = std::min(steps, all);
  reserved_steps_ = all - bench_.steps_left;
}

const Judgement& Checker::judge(const Launch& launch, bool block_alone) {
  std::vector<std::int64_t> key = key_of(launch);
  key.push_back(block_alone ? 1 : 0);
  const auto known = judgements_.find(key);
  return known != judgements_.end() ? known->second : judgements_[key] = run(launch, block_alone);
}

Judgement Checker::run(const Launch& launch, bool block_alone) {
  Judgement judged;
  judged.problems = find_problems(device_, {kernel_, launch});
  if (!judged.problems.empty()) {
    judged.verdict = Verdict::wrong;
    judged.basis = Basis::proved;
    return judged;
  }
  const Geometry geometry = geometry_of(launch);
  Survey seen = survey(bench_, geometry);
  const bool is_whole = seen.is_whole && !seen.trace.data_steers && !block_alone;
  for (const Leftover& leftover : seen.trace.is_finished && !block_alone ? find_leftovers(bench_, geometry, work_, seen) : std::vector<Leftover>()) {
    const Fault fault = fault_of(bench_, geometry, leftover, work_);
    if (leftover.offset_parameter && !work_) {
      judged.open_events.emplace(Event::other_launches, 0);
      judged.reason = fmt::format("{} by this launch. Argument {} shifts its work, so other launches may do the rest; --problem says that none does", fault.message, *leftover.offset_parameter + 1);
    } else {
      judged.faults.push_back(fault);
    }
    judged.reached_share *= leftover.reached_share;
    if (leftover.end && leftover.ray.level == &Thread::block) {
      along(judged.needed_grid.emplace(judged.needed_grid.value_or(geometry.grid)), leftover.ray.axis) = *leftover.end;
    }
  }
  // What is not followed could do anything, even where these runs did not reach it.
  for (const auto& [place, what] : bench_.analysis.program.unknowns) {
    seen.trace.findings.try_emplace({Event::unknown_operation, place}, ptx::Finding{Event::unknown_operation, place});
  }
  if (bench_.steps_left <= 0 || (!seen.trace.is_finished && !seen.trace.has(Event::endless_loop) && !seen.trace.has(Event::unknown_operation))) {
    seen.trace.findings[{Event::out_of_steps, 0}] = {Event::out_of_steps};
  }
  for (const auto& [key, finding] : seen.trace.findings) {
    if (!block_alone || lies_within_block(finding)) {
      weigh(launch, finding, judged);
    }
  }
  judged.verdict = !judged.faults.empty() ? Verdict::wrong : judged.open_events.empty() ? Verdict::ok : Verdict::unknown;
  judged.basis = judged.verdict == Verdict::wrong || (judged.verdict == Verdict::ok && is_whole) ? Basis::proved : Basis::sampled;
  judged.reason = judged.verdict == Verdict::unknown ? judged.reason : "";
  judged.block_steps = seen.block_steps;
  return judged;
}

void Checker::weigh(const Launch& launch, const ptx::Finding& finding, Judgement& judged) const {
  const ptx::Program& program = bench_.analysis.program;
  const Geometry geometry = geometry_of(launch);
  const auto add = [&](Fault fault) {
    if (std::ranges::count(judged.faults, fault.code, &Fault::code) == 0) {
      judged.faults.push_back(std::move(fault));
    }
  };
  if (finding.event == Event::grid_barrier) {
    judged.waits_for_grid = true;
    const auto resident = blocks_per_wave(device_, block_occupancy(device_.architecture, {kernel_, launch}).blocks_per_sm, launch.cluster);
    if (resident && volume(geometry.grid) > *resident) {
      add(fault_at(program, finding.place, FaultCode::never_ends,
                   fmt::format("Each block waits for all {}, but the GPU holds only {} at once, so the rest never start",
                               text::number(volume(geometry.grid)), text::number(*resident))));
    } else if (!resident && judged.open_events.emplace(finding.event, finding.place).second) {
      judged.reason = "Each block waits for all others, so all must be resident. Name a GPU, or give its SM count";
    }
  } else if (finding.event == Event::trap && !launch.cooperative && reads_register(program, ptx::grid_workspace)) {
    judged.waits_for_grid = true;
    add(fault_at(program, finding.place, FaultCode::never_ends, "Its blocks wait for one another, which needs a cooperative launch"));
  } else if (finding.event < Event::race && finding.is_certain) {
    add(fault_of(bench_, geometry, finding));
  } else if (finding.is_certain || (finding.event != Event::collision && finding.event != Event::race)) {
    // Threads that meet only on some data are the data's affair, and no launch changes that.
    judged.suspects_fault |= finding.event < Event::race || finding.event == Event::crowded_barrier;
    judged.open_events.emplace(finding.event, finding.place);
    const bool says_more = finding.event == Event::guess || finding.event == Event::unknown_operation;
    judged.reason = judged.reason.empty() || says_more ? reason_of(bench_, geometry, finding) : judged.reason;
  }
}

ResultComparison Checker::compare(const Launch& old_launch, const Launch& launch) {
  const Judgement& judged = judge(launch);
  if (key_of(old_launch) == key_of(launch) && judged.verdict != Verdict::wrong) {
    return {SameResult::same, Basis::proved};
  }
  if (judged.verdict == Verdict::wrong) {
    return {SameResult::differs, Basis::proved, "The launch is wrong"};
  }
  const Geometry old_geometry = geometry_of(old_launch);
  const Geometry geometry = geometry_of(launch);
  const ptx::ShapeUse& use = bench_.analysis.shape_use;
  const auto has = [&](Event event) {
    return std::ranges::any_of(judged.open_events, [&](const auto& one) { return one.first == event; });
  };
  if (has(Event::unknown_operation) || has(Event::race) || has(Event::wait) || volume(old_launch.block) > largest_block) {
    return {SameResult::unknown, Basis::sampled, judged.reason};
  }
  const bool agree = threads_agree(use, old_geometry, geometry);
  const std::int64_t thread_steps = detail::divide_up(judged.block_steps, volume(launch.block));
  const std::int64_t old_steps = agree || judge(old_launch).block_steps == 0 ? thread_steps * volume(old_launch.block) : judge(old_launch).block_steps;
  ResultComparison found = compare_launches(bench_, {old_geometry, std::max<std::int64_t>(old_steps, 1)}, {geometry, std::max<std::int64_t>(judged.block_steps, 1)});
  // What is open of the new launch must be no less so of the old one, which is known to be right.
  const bool adds_doubt = !agree && (has(Event::out_of_steps) || has(Event::guess) || !std::ranges::includes(judge(old_launch).open_events, judged.open_events));
  if (found.result == SameResult::same && !use.is_repeatable) {
    return {SameResult::unknown, Basis::sampled, "It reads a clock, or where it runs, so no two runs need agree"};
  }
  if ((found.result == SameResult::same && adds_doubt) || (found.result != SameResult::same && has(Event::guess))) {
    return {SameResult::unknown, Basis::sampled, judged.reason};
  }
  return found;
}

std::optional<std::int64_t> Checker::needed_dynamic_bytes(const Launch& launch) {
  Geometry geometry = geometry_of(launch);
  geometry.dynamic_shared_bytes.reset();
  Trace trace = bench_.new_trace();
  const Dim3 first{0, 0, 0};
  bench_.run_blocks(geometry, {&first, 1}, trace);
  if (const Dim3 middle = middle_of(geometry).block; middle != first) {
    bench_.run_blocks(geometry, {&middle, 1}, trace);
  }
  return trace.is_finished && !trace.data_steers_shared && !trace.has(Event::guess) ? std::optional(trace.dynamic_shared_bytes) : std::nullopt;
}

std::optional<std::int64_t> Checker::admitted_blocks(const Launch& launch, std::size_t axis) {
  const Geometry geometry = geometry_of(launch);
  std::optional<std::int64_t> most;
  for (Thread start : {Thread{}, middle_of(geometry)}) {
    along(start.index, axis) = 0;
    const std::optional<std::int64_t> end = bench_.end_of_work(geometry, {start, &Thread::block, axis}, bench_.activity(geometry, Ray{start, &Thread::block, axis}.at(0)) > 0 ? 0 : 1);
    most = std::max(most, end);
  }
  return most;
}

}  // namespace smfit::checking
