#include <algorithm>
#include <array>

#include "code/frequency.hpp"
#include "model/bounds/choice.hpp"
#include "model/geometry.hpp"
#include "model/rules.hpp"
#include "model/search/subject.hpp"
#include "model/timing/spill_model.hpp"

namespace smfit::bounds {
namespace {

using timing::WarpCode;

/// Spills cost what is expected; or half of it; or twice.
constexpr std::array spill_factors{1.0, 0.5, 2.0};
using Clocks = std::array<double, spill_factors.size()>;

/// A branch that depends on data counts as taken: guessing it cold could make a kernel far slower.
WarpCode warp_code_of(const BoundOption& option, const std::vector<double>& by_line,
                      std::int64_t own_shared_bytes) {
  WarpCode code;
  double spill_count = 0;
  double run_spill_count = 0;
  for (const MachineInstruction& in : option.instructions) {
    const double count = by_line[std::min(ptx::at(in.ptx_line), by_line.size() - 1)];
    (in.is_spill ? code.spills : code.instructions) += count;
    spill_count += in.is_spill ? 1 : 0;
    run_spill_count += in.is_spill && count > 0 ? 1 : 0;
  }
  const auto stored = static_cast<double>(option.kernel.spill_store_bytes);
  const double moved = stored + static_cast<double>(option.kernel.spill_load_bytes);
  if (spill_count == 0) {  // before CUDA 12.6 they are not marked, so take the worst place
    code.spills = moved / 4 * std::ranges::max(by_line);
  }
  const double shared = static_cast<double>(option.kernel.static_shared_bytes - own_shared_bytes) /
                        real_volume(option.launch.block);
  code.store_share = stored / std::max(moved, 1.0);
  code.local_share = stored / std::max(stored + shared, 1.0);
  code.local_bytes = stored * (spill_count > 0 ? run_spill_count / spill_count : 1);
  return code;
}

class OptionWeigher {
 public:
  OptionWeigher(const Device& device, const Query& query, std::string_view ptx_module)
      : device_(device), query_(query), ptx_module_(ptx_module) {}

  void weigh(BoundOption& option) {
    Query own = query_;
    own.kernel = option.kernel;
    option.launch = own.launch;
    option.launch.grid = grid_of(own);
    if (own.code.analysis) {
      search::Subject subject(device_, own);
      const std::vector<search::Proposal> proposals = subject.proposals_at(own.launch.block);
      if (proposals.empty() && !own.launch.grid) {
        return;
      }
      option.launch.grid = own.launch.grid ? own.launch.grid : proposals[0].launch.grid;
      option.launch.dynamic_shared = subject.completed(option.launch, false).dynamic_shared;
      const search::Proposal weighed = subject.weigh(option.launch);
      if (weighed.blocks_per_sm == 0) {
        return;
      }
      estimate(subject, weighed.fill, option);
      used_guess_ |= subject.estimator.used_guess();
    }
    if (find_problems(device_, {option.kernel, option.launch}).empty()) {
      const Occupancy filled =
          block_occupancy(device_.architecture, {option.kernel, option.launch});
      option.blocks_per_sm = filled.blocks_per_sm;
      option.occupancy = filled.fraction();
    }
  }

  [[nodiscard]] bool used_guess() const { return used_guess_; }

 private:
  void estimate(search::Subject& subject, const timing::Fill& launch, BoundOption& option) {
    if (launch.grid != counted_grid_) {
      by_line_ =
          frequency_by_line(*query_.code.analysis, subject.estimator.path_at(launch), ptx_module_);
      counted_grid_ = launch.grid;
    }
    WarpCode code = warp_code_of(option, by_line_, query_.kernel.static_shared_bytes);
    option.spill_share = code.spills / std::max(code.spills + code.instructions, 1.0);
    // ptxas moves other instructions between lines, which would look like more or fewer of them.
    const double blocks = real_volume(launch.grid);
    all_instructions_ = all_instructions_.value_or(code.instructions * blocks);
    code.instructions = *all_instructions_ / blocks;
    const timing::Traffic traffic = subject.estimator.traffic_at(launch);
    const auto shared_bytes = static_cast<double>(shared_bytes_of({option.kernel, option.launch}));
    Clocks clocks{};
    std::ranges::transform(spill_factors, clocks.begin(), [&](double factor) {
      return launch_clocks(device_, traffic, code.with_spills_times(factor), shared_bytes);
    });
    first_clocks_ = first_clocks_.value_or(clocks);
    const Clocks& first = *first_clocks_;
    option.relative_time = clocks[0] / first[0];
    option.worst_relative_time = std::max(clocks[1] / first[1], clocks[2] / first[2]);
  }

  const Device& device_;
  const Query& query_;
  std::string_view ptx_module_;
  std::optional<Dim3> counted_grid_;
  std::vector<double> by_line_;
  /// Of the first option that launches: its instructions for a warp of each block, and its time.
  std::optional<double> all_instructions_;
  std::optional<Clocks> first_clocks_;
  bool used_guess_ = false;
};

}  // namespace

void weigh_options(const Device& device, const Query& query, std::string_view ptx_module,
                   Bounds& bounds) {
  OptionWeigher weigher(device, query, ptx_module);
  for (BoundOption& option : bounds.options) {
    weigher.weigh(option);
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
  } else if (weigher.used_guess() || !(query.work || query.launch.grid)) {
    bounds.notes.push_back(
        {NoteCode::arguments_assumed, Severity::info,
         "How often the spills run was guessed in part; --problem and --args settle it"});
  }
}

}  // namespace smfit::bounds
