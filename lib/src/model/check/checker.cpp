#include "model/check/checker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "model/check/assumptions.hpp"
#include "model/check/comparison.hpp"
#include "model/check/prove.hpp"
#include "model/check/reach.hpp"
#include "model/check/spare_readers.hpp"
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
  return {launch.block.x,
          launch.block.y,
          launch.block.z,
          grid.x,
          grid.y,
          grid.z,
          cluster.x,
          cluster.y,
          cluster.z,
          total_bytes(launch.dynamic_shared, volume(launch.block)),
          launch.cooperative ? 1 : 0};
}

bool lies_within_block(const ptx::Finding& finding) {
  return is_meeting(finding.event)
             ? finding.detail >> ptx::space_shift != 0
             : (finding.event >= Event::outside_shared && finding.event <= Event::short_barrier) ||
                   finding.event >= Event::trap;
}

void keep_certain(const Trace& own, Event last_kept, Survey& seen) {
  for (const auto& [key, finding] : own.findings) {
    if (finding.is_certain && finding.event <= last_kept) {
      ptx::Finding& known = seen.trace.findings[key];
      known = known.is_certain ? known : finding;
    }
  }
}

/// Runs the threads that the prover suspects.
void try_witnesses(Sampler& sampler, const Geometry& geometry, const Proof& proof, Survey& seen) {
  for (const std::vector<Thread>& threads : proof.suspects) {
    Trace own = sampler.new_trace();
    std::vector<Dim3> blocks{threads.front().block};
    if (threads.back().block != blocks[0]) {
      blocks.push_back(threads.back().block);
    }
    if (sampler.analysis.shape_use.threads_are_independent) {
      sampler.run_threads(geometry, threads, own);
    } else if (8 * seen.block_steps < sampler.steps_left) {
      sampler.run_blocks(geometry, blocks, own);
    }
    keep_certain(own, Event::race, seen);
  }
}

/// Where a block is too much to run, one thread of it can still show where its own addresses go.
/// The budget may be spent by now, so each has a small one of its own.
void try_lone_threads(Sampler& sampler, const Geometry& geometry, const Proof& proof,
                      Survey& seen) {
  constexpr std::int64_t own_steps = most_steps / 24;
  const std::int64_t steps_left = sampler.steps_left;
  for (const std::vector<Thread>& threads : proof.suspects) {
    sampler.steps_left = own_steps;
    keep_certain(sampler.run_briefly(geometry, threads[0], INT64_MAX, own_steps), Event::overflow,
                 seen);
  }
  sampler.steps_left = steps_left;
}

}  // namespace

Checker::Checker(const Device& device, const Kernel& kernel, const KernelCode& code,
                 std::span<const Guess> guesses, const std::optional<Work>& work, bool has_grid)
    : device_(device),
      kernel_(kernel),
      work_(work),
      has_grid_(has_grid),
      has_addresses_(!code.allocations.empty()),
      sampler_(*code.analysis, inputs_of(code, guesses)) {
  sampler_.steps_left = most_steps;
  for (std::size_t index = 0; index < code.arguments.size(); ++index) {
    if (const auto message = misreading(*code.analysis, index, code.arguments[index])) {
      argument_faults_.push_back({FaultCode::argument_mismatch, *message});
    }
  }
  bool assumes_size = false;
  for (std::size_t index = 0; index < guesses.size(); ++index) {
    assumes_size |=
        guesses[index].is_problem_size && !guesses[index].is_pointer &&
        sampler_.inputs.fields[index].traits == 0 &&
        sampler_.inputs.parameters[code.analysis->program.fields[index].parameter].empty();
  }
  sizes_ = work                        ? (assumes_size ? Sizes::from_problem : Sizes::given)
           : assumes_size || !has_grid ? Sizes::made_up
                                       : Sizes::given;
}

Checker::Checker(const Checker& like, ptx::Inputs inputs)
    : device_(like.device_),
      kernel_(like.kernel_),
      has_grid_(true),
      has_addresses_(like.has_addresses_),
      sampler_(like.sampler_.analysis, std::move(inputs)) {}

Judgement Checker::judge_with(ptx::Inputs inputs, const Launch& launch,
                              const std::optional<Work>& work, std::int64_t& steps) const {
  Checker other(*this, std::move(inputs));
  other.work_ = work;
  other.sizes_ = Sizes::work_guessed;
  other.sampler_.steps_left = steps;
  Judgement judged = other.run(launch);
  steps = other.sampler_.steps_left;
  return judged;
}

bool Checker::knows_buffer_sizes() const {
  return std::ranges::all_of(sampler_.inputs.buffers, [](const ptx::KnownBuffer& buffer) {
    return buffer.bytes.has_value();
  });
}

Geometry Checker::geometry_of(const Launch& launch) {
  return {launch.block, launch.grid.value(),
          total_bytes(launch.dynamic_shared, volume(launch.block)), launch.cooperative};
}

void Checker::ration(std::int64_t steps) {
  const std::int64_t all = sampler_.steps_left + reserved_steps_;
  sampler_.steps_left = std::min(steps, all);
  reserved_steps_ = all - sampler_.steps_left;
}

const Judgement& Checker::judge(const Launch& launch) {
  const std::vector<std::int64_t> key = key_of(launch);
  const auto known = judgements_.find(key);
  return known != judgements_.end() ? known->second : judgements_[key] = run(launch);
}

void Checker::relate(const Launch& known, const Launch& launch) {
  const auto judged = judgements_.find(key_of(known));
  if (judged == judgements_.end() || judged->second.verdict == Verdict::wrong ||
      judged->second.waits_for_grid || judgements_.contains(key_of(launch)) ||
      !threads_agree(sampler_.analysis.shape_use, geometry_of(known), geometry_of(launch)) ||
      !find_problems(device_, {kernel_, launch}).empty()) {
    return;
  }
  // A thread that only the new launch has may leave the result alone, and yet read out of bounds.
  const ptx::ShapeUse& use = sampler_.analysis.shape_use;
  if (!busy_extra_blocks(sampler_, unblocked(use, geometry_of(launch)),
                         unblocked(use, geometry_of(known)), Deed::any_access)
           .empty()) {
    return;
  }
  Judgement alike = judged->second;
  const Side old_side{geometry_of(known), std::max<std::int64_t>(alike.block_steps, 1)};
  alike.block_steps =
      detail::divide_up(old_side.block_steps, volume(known.block)) * volume(launch.block);
  const ResultComparison found =
      compare_launches(sampler_, old_side, {geometry_of(launch), alike.block_steps});
  if (found.result == SameResult::same) {
    if (found.basis != Basis::proved &&
        std::exchange(alike.basis, Basis::sampled) == Basis::proved) {
      alike.assumptions.emplace_back(like_the_sample);
    }
    judgements_[key_of(launch)] = alike;
  }
}

void Checker::add_leftovers(const Geometry& geometry, Survey& seen, Judgement& judged) {
  std::vector<Leftover> leftovers = find_leftovers(sampler_, geometry, work_, sizes_, seen);
  if (seen.guess_falls_short) {
    judged.open_events.emplace(Event::guess, 0);
    judged.reason =
        "If the argument that bounds its index is the problem's extent, the kernel reaches only a "
        "part of the problem. It may count something else, such as bytes; give it with --args";
  }
  for (Leftover& leftover : leftovers) {
    if (leftover.loose_parameter && work_ &&
        cover(*work_, geometry.block, geometry.grid).reached_fraction == 1) {
      continue;
    }
    leftover.loose_parameter = work_ ? std::nullopt : leftover.loose_parameter;
    const Fault fault = fault_of(sampler_, geometry, leftover, work_);
    if (leftover.loose_parameter) {
      judged.open_events.emplace(Event::other_launches, 0);
      judged.reason =
          fault.message + source_suffix(fault) + ". --problem says how much work there is";
      continue;
    }
    if (leftover.may_be_rectangle && !work_) {
      judged.open_events.emplace(Event::other_launches, 0);
      judged.reason =
          fault.message +
          ". But only another index bounds that axis, so the buffer may end sooner. Give "
          "its size with --args, or give --problem";
      continue;
    }
    if (leftover.offset_parameter && !work_) {
      judged.open_events.emplace(Event::other_launches, 0);
      judged.reason = fmt::format(
          "{} by this launch. Argument {} is an offset into the work, so other launches may do the "
          "rest; --problem says that none does",
          fault.message, *leftover.offset_parameter + 1);
    } else {
      judged.faults.push_back(fault);
    }
    judged.reached_share *= leftover.reached_share;
    if (leftover.ray.level == &Thread::block) {
      std::int64_t& blocks =
          along(judged.needed_grid.emplace(judged.needed_grid.value_or(geometry.grid)),
                leftover.ray.axis);
      blocks = leftover.end.value_or(std::llround(std::min(
          std::ceil(static_cast<double>(blocks) / leftover.reached_share - 1e-9), 0x1p62)));
    }
  }
}

Judgement Checker::run(const Launch& launch) {
  std::vector<Problem> problems = find_problems(device_, {kernel_, launch});
  return problems.empty() && argument_faults_.empty()
             ? run_code(launch)
             : Judgement{.verdict = Verdict::wrong,
                         .basis = Basis::proved,
                         .faults = argument_faults_,
                         .problems = std::move(problems),
                         .has_made_up_sizes = has_made_up_sizes()};
}

double Checker::most_elements_reached(const Launch& launch) {
  return checking::most_elements_reached(sampler_, geometry_of(launch));
}

bool Checker::would_leave_work_undone(const Launch& refused) {
  return volume(refused.block) <= device_.architecture.max_threads_per_block &&
         run_code(refused).reached_share < 1;
}

bool Checker::drops_faulty_work(const Launch& wrong, const Launch& shorter) {
  const Geometry geometry = geometry_of(shorter);
  return std::ranges::any_of(std::array{0U, 1U, 2U}, [&](std::size_t axis) {
    if (along(threads_of(geometry), axis) >= along(threads_of(geometry_of(wrong)), axis)) {
      return false;
    }
    const Ray ray{{}, &Thread::block, axis};
    const std::int64_t end = along(geometry.grid, axis);
    const Trace next = sampler_.run_briefly(geometry, ray.at(end));
    // With no guard, nothing says that a thread past a buffer's end was meant to be there.
    return next.has(Event::trap) ||
           (next.has(Event::outside_buffer) && end_of_work(sampler_, geometry, ray, end));
  });
}

Judgement Checker::run_code(const Launch& launch) {
  const bool block_alone = has_made_up_sizes();
  Judgement judged{.has_made_up_sizes = block_alone};
  const Geometry geometry = geometry_of(launch);
  const bool had_ample_steps = sampler_.steps_left >= most_steps / 2;
  Survey seen = survey(sampler_, geometry);
  bool is_proved = false;
  if (seen.trace.is_finished && !block_alone) {
    const Proof proof = prove(sampler_, geometry, seen);
    is_proved = proof.holds;
    try_witnesses(sampler_, geometry, proof, seen);
    excuse_spare_readers(sampler_, geometry, seen.trace);
    add_leftovers(geometry, seen, judged);
  } else if (seen.trace.has(Event::out_of_steps) && !block_alone && had_ample_steps) {
    try_lone_threads(sampler_, geometry, prove(sampler_, geometry, seen), seen);
  }
  judged.shared_may_stray = seen.trace.shared_is_erratic && !seen.is_whole;
  judged.data_sizes_shared = seen.trace.data_steers_shared;
  if (judged.data_sizes_shared && geometry.dynamic_shared_bytes == 0) {
    judged.open_events.emplace(Event::outside_shared, 0);
    judged.reason =
        "It indexes dynamic shared memory by data, or by an argument that was not given, so how "
        "much it needs is not known. Give --args and --dyn-smem";
  }
  // What is not followed could do anything, even where these runs did not reach it.
  for (const auto& [pc, what] : sampler_.analysis.program.unknowns) {
    seen.trace.findings.try_emplace({Event::unknown_operation, pc},
                                    ptx::Finding{Event::unknown_operation, pc});
  }
  if (sampler_.steps_left <= 0 ||
      (!seen.trace.is_finished && !seen.trace.has(Event::endless_loop) &&
       !seen.trace.has(Event::unknown_operation))) {
    seen.trace.findings[{Event::out_of_steps, 0}] = {Event::out_of_steps};
  }
  for (const auto& [key, finding] : seen.trace.findings) {
    if (!block_alone || lies_within_block(finding)) {
      weigh(launch, finding, judged);
    }
  }
  judged.verdict = !judged.faults.empty()       ? Verdict::wrong
                   : judged.open_events.empty() ? Verdict::ok
                                                : Verdict::unknown;
  judged.basis = judged.verdict == Verdict::wrong || (judged.verdict == Verdict::ok && is_proved)
                     ? Basis::proved
                     : Basis::sampled;
  judged.reason = judged.verdict == Verdict::unknown ? judged.reason : "";
  judged.block_steps = seen.block_steps;
  judged.covers_every_block = is_proved || seen.is_whole;
  judged.assumes_lockstep = seen.trace.trusts.lockstep;
  if (judged.verdict == Verdict::ok) {
    judged.assumptions =
        assumptions_of(sampler_, seen, is_proved, {has_addresses_, work_.has_value()});
  }
  return judged;
}

void Checker::weigh(const Launch& launch, const ptx::Finding& finding, Judgement& judged) const {
  const ptx::Program& program = sampler_.analysis.program;
  const Geometry geometry = geometry_of(launch);
  const auto add = [&](Fault fault) {
    if (std::ranges::count(judged.faults, fault.code, &Fault::code) == 0) {
      judged.faults.push_back(std::move(fault));
    }
  };
  if (finding.event == Event::grid_barrier) {
    judged.waits_for_grid = true;
    const auto resident = blocks_per_wave(
        device_, block_occupancy(device_.architecture, {kernel_, launch}).blocks_per_sm,
        launch.cluster);
    if (resident && volume(geometry.grid) > *resident) {
      add(fault_at(program, finding.pc, FaultCode::never_ends,
                   fmt::format("Each block waits for all {}, but the GPU holds only {} at once, so "
                               "the rest never start",
                               text::number(volume(geometry.grid)), text::number(*resident))));
    } else if (!resident && judged.open_events.emplace(finding.event, finding.pc).second) {
      judged.reason =
          "Each block waits for all others, so all must be resident. Name a GPU, or give its SM "
          "count";
    }
  } else if (finding.event == Event::trap && !launch.cooperative &&
             reads_register(program, ptx::grid_workspace)) {
    judged.waits_for_grid = true;
    add(fault_at(program, finding.pc, FaultCode::never_ends,
                 "Its blocks wait for one another, which needs a cooperative launch"));
  } else if (finding.event < Event::race && finding.is_certain) {
    add(fault_of(sampler_, geometry, finding));
  } else if (finding.is_certain || !is_meeting(finding.event)) {
    // Threads that meet only on some data are the data's affair, and no launch changes that.
    judged.suspects_fault |= finding.event < Event::race ||
                             finding.event == Event::crowded_barrier ||
                             finding.event == Event::race;
    judged.open_events.emplace(finding.event, finding.pc);
    const bool says_more =
        finding.event == Event::guess || finding.event == Event::unknown_operation;
    judged.reason =
        judged.reason.empty() || says_more ? reason_of(sampler_, geometry, finding) : judged.reason;
  }
}

ResultComparison Checker::compare(const Launch& old_launch, const Launch& launch) {
  relate(old_launch, launch);
  const Judgement& judged = judge(launch);
  if (key_of(old_launch) == key_of(launch) && judged.verdict != Verdict::wrong) {
    return {SameResult::same, Basis::proved};
  }
  if (judged.verdict == Verdict::wrong) {
    return {SameResult::differs, Basis::proved, "The launch is wrong"};
  }
  const Geometry old_geometry = geometry_of(old_launch);
  const Geometry geometry = geometry_of(launch);
  const ptx::ShapeUse& use = sampler_.analysis.shape_use;
  const auto is_proved = [](const Judgement& one) {
    return one.verdict == Verdict::ok && one.basis == Basis::proved;
  };
  if (elements_agree(use, old_geometry, geometry) && is_proved(judged) &&
      is_proved(judge(old_launch))) {
    return {SameResult::same, Basis::proved};
  }
  const auto has = [&](Event event) {
    return std::ranges::any_of(judged.open_events,
                               [&](const auto& one) { return one.first == event; });
  };
  if (has(Event::unknown_operation) || has(Event::race) || has(Event::wait) ||
      volume(old_launch.block) > largest_block) {
    return {SameResult::unknown, Basis::sampled, judged.reason};
  }
  const bool agree = threads_agree(use, old_geometry, geometry);
  const std::int64_t thread_steps = detail::divide_up(judged.block_steps, volume(launch.block));
  const std::int64_t old_steps = agree || judge(old_launch).block_steps == 0
                                     ? thread_steps * volume(old_launch.block)
                                     : judge(old_launch).block_steps;
  ResultComparison found =
      compare_launches(sampler_, {old_geometry, std::max<std::int64_t>(old_steps, 1)},
                       {geometry, std::max<std::int64_t>(judged.block_steps, 1)});
  // What is open of the new launch must be no less so of the old one, which is known to be right.
  const bool adds_doubt =
      !agree && (has(Event::out_of_steps) || has(Event::guess) ||
                 !std::ranges::includes(judge(old_launch).open_events, judged.open_events));
  if (found.result == SameResult::same && !use.is_repeatable) {
    return {SameResult::unknown, Basis::sampled,
            "It reads a clock or its SM's number, so no two runs need agree"};
  }
  if (found.result == SameResult::same && judged.data_sizes_shared &&
      geometry.dynamic_shared_bytes < old_geometry.dynamic_shared_bytes) {
    return {SameResult::unknown, Basis::sampled,
            "It indexes dynamic shared memory by data, and has less of it than the old launch"};
  }
  if (found.result == SameResult::same && judged.shared_may_stray &&
      (geometry.block != old_geometry.block ||
       geometry.dynamic_shared_bytes < old_geometry.dynamic_shared_bytes)) {
    return {SameResult::unknown, Basis::sampled,
            "How far it reaches into shared memory varies from block to block, and too many blocks "
            "would have to be run"};
  }
  // Sizes that were taken from a launch say nothing of what its last threads do.
  const bool keeps_threads = fits_within(threads_of(old_geometry), threads_of(geometry));
  if (has_made_up_sizes() && has_grid_ && !(agree && keeps_threads)) {
    return {SameResult::unknown, Basis::sampled,
            "The kernel's sizes were not given. Give them with --args, or from a recording"};
  }
  if ((found.result == SameResult::same && adds_doubt) ||
      (found.result != SameResult::same && has(Event::guess))) {
    return {SameResult::unknown, Basis::sampled, judged.reason};
  }
  return found;
}

std::optional<std::int64_t> Checker::needed_dynamic_bytes(const Launch& launch) {
  Geometry geometry = geometry_of(launch);
  geometry.dynamic_shared_bytes.reset();
  Trace trace = sampler_.new_trace();
  const Dim3 first{0, 0, 0};
  sampler_.run_blocks(geometry, {&first, 1}, trace);
  if (const Dim3 middle = middle_of(geometry).block; middle != first) {
    sampler_.run_blocks(geometry, {&middle, 1}, trace);
  }
  return trace.is_finished && !trace.data_steers_shared && !trace.has(Event::guess)
             ? std::optional(trace.dynamic_shared_bytes)
             : std::nullopt;
}

Admitted Checker::admitted(const Launch& launch, std::size_t axis,
                           std::optional<std::size_t> block_axis) {
  Geometry geometry = geometry_of(launch);
  geometry.dynamic_shared_bytes.reset();
  return admitted_along(sampler_, geometry, {axis, block_axis});
}

}  // namespace smfit::checking
