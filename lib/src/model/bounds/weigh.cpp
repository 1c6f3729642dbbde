#include <algorithm>

#include "model/bounds/choice.hpp"
#include "model/bounds/frequency.hpp"
#include "model/geometry.hpp"
#include "model/rules.hpp"
#include "model/search/subject.hpp"

namespace smfit::bounds {
namespace {

/// A branch that depends on data counts as taken: guessing it cold could make a kernel far slower.
timing::Squeeze squeeze_of(BoundOption& option, const std::vector<double>& by_line,
                           const Kernel& compiled) {
  timing::Squeeze code{static_cast<double>(option.kernel.registers_per_thread) /
                       std::max(compiled.registers_per_thread, 1)};
  double instructions = 0;
  double spill_count = 0;
  double run_spill_count = 0;
  for (const MachineInstruction& in : option.instructions) {
    const double count = by_line[std::min(ptx::at(in.ptx_line), by_line.size() - 1)];
    (in.is_spill ? code.spills : instructions) += count;
    spill_count += in.is_spill ? 1 : 0;
    run_spill_count += in.is_spill && count > 0 ? 1 : 0;
  }
  const auto stored = static_cast<double>(option.kernel.spill_store_bytes);
  const double moved = stored + static_cast<double>(option.kernel.spill_load_bytes);
  if (spill_count == 0) {  // before CUDA 12.6 they are not marked, so take the worst place
    code.spills = moved / 4 * std::ranges::max(by_line);
  }
  const double shared =
      static_cast<double>(option.kernel.static_shared_bytes - compiled.static_shared_bytes) /
      real_volume(option.launch.block);
  code.store_share = stored / std::max(moved, 1.0);
  code.local_share = stored / std::max(stored + shared, 1.0);
  code.local_bytes = stored * (spill_count > 0 ? run_spill_count / spill_count : 1);
  option.spill_share = code.spills / std::max(code.spills + instructions, 1.0);
  return code;
}

class OptionWeigher {
 public:
  OptionWeigher(const Device& device, const Query& query, std::string_view ptx_module)
      : device_(device), query_(query), ptx_module_(ptx_module) {}

  /// Returns it with no traffic if it cannot launch, or there is no code.
  search::Proposal weigh(BoundOption& option) {
    Query own = query_;
    own.kernel = option.kernel;
    option.launch = own.launch;
    option.launch.grid = grid_of(own);
    search::Proposal weighed;
    if (own.code.analysis) {
      weighed = weigh_by_code(own, option);
      if (weighed.blocks_per_sm == 0) {
        return weighed;
      }
    }
    if (find_problems(device_, {option.kernel, option.launch}).empty()) {
      const Occupancy filled =
          block_occupancy(device_.architecture, {option.kernel, option.launch});
      option.blocks_per_sm = filled.blocks_per_sm;
      option.occupancy = filled.fraction();
    }
    return weighed;
  }

  [[nodiscard]] bool used_guess() const { return used_guess_; }

 private:
  search::Proposal weigh_by_code(const Query& own, BoundOption& option) {
    search::Subject subject(device_, own);
    const std::vector<search::Proposal> proposals = subject.proposals_at(own.launch.block);
    if (proposals.empty() && !own.launch.grid) {
      return {};
    }
    Launch& launch = option.launch;
    launch.grid = own.launch.grid ? own.launch.grid : proposals[0].launch.grid;
    launch.dynamic_shared =
        first_ ? first_->launch.dynamic_shared : subject.completed(launch, false).dynamic_shared;
    if (first_ && launch.grid != first_->launch.grid &&
        subject.checker->compare(first_->launch, launch).result != SameResult::same) {
      launch.grid = first_->launch.grid;
    }
    search::Proposal weighed = subject.weigh(launch);
    if (weighed.blocks_per_sm == 0) {
      return {};
    }
    if (launch.grid != counted_grid_) {
      by_line_ = frequency_by_line(*query_.code.analysis, subject.estimator.path_at(weighed.fill),
                                   ptx_module_);
      counted_grid_ = launch.grid;
    }
    weighed = subject.weigh(launch, squeeze_of(option, by_line_, query_.kernel));
    used_guess_ |= subject.estimator.used_guess();
    first_ = first_.value_or(weighed);
    option.relative_time = weighed.cost.total() / first_->cost.total();
    option.worst_relative_time = 1 / sure_gain(*first_, weighed);
    return weighed;
  }

  const Device& device_;
  const Query& query_;
  std::string_view ptx_module_;
  std::optional<Dim3> counted_grid_;
  std::vector<double> by_line_;
  std::optional<search::Proposal> first_;  ///< that launches
  bool used_guess_ = false;
};

}  // namespace

std::vector<timing::Traffic> weigh_options(const Device& device, const Query& query,
                                           std::string_view ptx_module, Bounds& bounds) {
  OptionWeigher weigher(device, query, ptx_module);
  std::vector<timing::Traffic> traffic;
  traffic.reserve(bounds.options.size());
  for (BoundOption& option : bounds.options) {
    traffic.push_back(weigher.weigh(option).traffic);
  }
  if (std::ranges::none_of(bounds.options, &BoundOption::blocks_per_sm)) {
    Query fewest_registers = query;
    fewest_registers.kernel = bounds.options.back().kernel;
    bounds.problems = analyze(device, fewest_registers).problems;
    if (bounds.problems.empty()) {
      bounds.problems.push_back(
          {ProblemCode::shared_memory_too_large,
           "At this block the code needs more dynamic shared memory than fits",
           "Use a smaller block, or give the amount with --dyn-smem"});
    }
  } else if (std::ranges::any_of(bounds.options, [](const BoundOption& option) {
               return option.kernel.spill_store_bytes > 0 && option.cubin &&
                      std::ranges::none_of(option.instructions, &MachineInstruction::is_spill);
             })) {
    bounds.notes.push_back({NoteCode::needs_newer_cuda, Severity::info,
                            "This ptxas does not mark where it spills, as that of CUDA 12.6 does, "
                            "so each spill is priced as if it lay in the hottest loop"});
  }
  if (!bounds.problems.empty()) {
    return traffic;
  }
  if (weigher.used_guess() || !(query.work || query.launch.grid)) {
    bounds.notes.push_back(
        {NoteCode::arguments_assumed, Severity::info,
         "How often the spills run was guessed in part; --problem and --args settle it"});
  }
  return traffic;
}

}  // namespace smfit::bounds
