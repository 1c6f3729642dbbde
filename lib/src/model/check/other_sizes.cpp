// Each statement rests on the checker's own verdicts on both sides of it. One that is unknown ends
// the search with nothing said.
#include "model/check/other_sizes.hpp"

#include <algorithm>
#include <bit>

#include "model/check/stretcher.hpp"
#include "model/geometry.hpp"

namespace smfit::checking {
namespace {

ptx::Inputs without_buffer_sizes(ptx::Inputs inputs) {
  std::ranges::for_each(inputs.buffers, [](ptx::KnownBuffer& buffer) { buffer.bytes.reset(); });
  return inputs;
}

/// Powers of two first, as vectors and tiles mostly are.
std::vector<std::int64_t> likely_multiples(std::int64_t size) {
  constexpr std::int64_t largest_multiple = 4096;
  constexpr std::size_t most_multiples = 16;
  std::vector<std::int64_t> divisors;
  for (std::int64_t divisor = 2; divisor <= std::min(size, largest_multiple); ++divisor) {
    if (size % divisor == 0) {
      divisors.push_back(divisor);
    }
  }
  std::ranges::stable_partition(divisors, [](std::int64_t one) {
    return std::has_single_bit(static_cast<std::uint64_t>(one));
  });
  divisors.resize(std::min(divisors.size(), most_multiples));
  return divisors;
}

/// Tries other values of one argument.
class SizeSearch {
 public:
  SizeSearch(const Checker& checker, const Launch& launch, std::size_t field, std::int64_t most,
             Sampler& sampler)
      : checker_(checker),
        launch_(launch),
        geometry_(Checker::geometry_of(launch)),
        field_(field),
        argument_(sampler.analysis.program.fields[field].parameter),
        given_(static_cast<std::int64_t>(sampler.inputs.fields[field].bits)),
        most_(most),
        sampler_(sampler),
        stretcher_(sampler, geometry_, checker.device().architecture.max_grid, field) {}

  void add_to(Check& found) && {
    // The host may have launched otherwise than it is taken to.
    const std::int64_t before = sampler_.steps_left;
    if (!is_right(given_)) {
      return;
    }
    // A loop that grows with the size would take them all.
    constexpr std::int64_t spare_steps = 300'000;
    verdict_steps_ = 4 * (before - sampler_.steps_left) + spare_steps;
    scales_buffers_ = true;
    // They may have to grow faster than the size, as for a square.
    if (!is_wrong(given_ + 1) || !is_right(2 * given_)) {
      scales_buffers_ = false;
    }
    std::optional<SizeLimit> limit;
    if (!is_wrong(given_ + 1)) {
      limit = find_limit(1);
    } else if (const std::optional<SizeMultiple> multiple = find_multiple()) {
      found.size_multiples.push_back(*multiple);
      limit = find_limit(multiple->multiple);
    } else {
      limit = limit_at(given_, given_ + 1);
    }
    if (limit) {
      found.size_limits.push_back(*limit);
    }
  }

 private:
  const Judgement& at(std::int64_t size) {
    const auto [known, is_new] = judged_.try_emplace({size, scaling().buffers});
    return is_new ? known->second = judge(size, std::nullopt) : known->second;
  }

  /// `ample_bytes` is the size of each buffer that does not grow in proportion.
  Judgement judge(std::int64_t size, std::optional<std::int64_t> ample_bytes) {
    ptx::Inputs inputs = checker_.sampler().inputs;
    inputs.fields[field_].bits = static_cast<std::uint64_t>(size);
    for (ptx::KnownBuffer& buffer : inputs.buffers) {
      buffer.bytes = scales_buffers_ && is_in_proportion(buffer)
                         ? detail::capped_product(*buffer.bytes / given_, size)
                         : ample_bytes;
    }
    // Only the buffers show that there is work past the last whole pack.
    const std::int64_t items = scaling().buffers ? stretcher_.items_per_thread() : 1;
    const auto work = items > 1 ? std::optional(Work{{size}, {items}}) : std::nullopt;
    Launch launch = launch_;
    launch.grid = size <= most_ ? stretcher_.grid_for(size) : std::nullopt;
    Judgement judged;
    Dim3 grid = geometry_.grid;
    // A grid that is too short is the guess's fault, and not the size's.
    for (int attempt = 0; attempt < 3 && launch.grid && sampler_.steps_left > 0; ++attempt) {
      std::int64_t steps = std::min(sampler_.steps_left, verdict_steps_);
      sampler_.steps_left -= steps;
      grid = *launch.grid;
      judged = checker_.judge_with(inputs, launch, work, steps);
      sampler_.steps_left += steps;
      has_lengthened_grid_ |= judged.needed_grid.has_value();
      launch.grid = judged.needed_grid;
    }
    return judged.needed_grid || is_too_short(grid, size) ? Judgement{} : judged;
  }

  /// An axis that had to grow for a smaller size has to for this one too, though nothing showed it.
  bool is_too_short(const Dim3& grid, std::int64_t size) {
    bool is_short = false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (along(grid, axis) > along(geometry_.grid, axis)) {
        outgrown_at_.at(axis) = std::min(outgrown_at_.at(axis), size);
      } else {
        is_short |= size > outgrown_at_.at(axis);
      }
    }
    return is_short;
  }

  /// No GPU holds that, and much further the machine's own addresses would run out.
  bool needs_absurd_buffer(std::int64_t size) {
    const Judgement judged = judge(size, std::int64_t{1} << 40);
    return judged.verdict == Verdict::unknown ||
           std::ranges::count(judged.faults, FaultCode::out_of_bounds, &Fault::code) > 0;
  }

  [[nodiscard]] bool is_in_proportion(const ptx::KnownBuffer& buffer) const {
    return buffer.bytes && *buffer.bytes % given_ == 0;
  }
  [[nodiscard]] bool has_buffer_to_scale() const {
    return std::ranges::any_of(checker_.sampler().inputs.buffers,
                               [&](const ptx::KnownBuffer& one) { return is_in_proportion(one); });
  }
  [[nodiscard]] HostScaling scaling() const {
    return {stretcher_.grid_grows() || has_lengthened_grid_,
            scales_buffers_ && has_buffer_to_scale()};
  }
  bool is_right(std::int64_t size) { return at(size).verdict == Verdict::ok; }
  bool is_wrong(std::int64_t size) { return at(size).verdict == Verdict::wrong; }

  std::optional<SizeMultiple> find_multiple() {
    const std::vector<std::int64_t> multiples = likely_multiples(given_);
    const auto found =
        std::ranges::find_if(multiples, [&](std::int64_t one) { return is_right(given_ + one); });
    if (found == multiples.end() || at(given_ + 1).faults.empty()) {
      return std::nullopt;
    }
    const std::int64_t multiple = *found;
    std::set<std::int64_t> rests{multiple / 2, multiple - 1};
    for (std::int64_t rest = 1; rest < multiple; ++rest) {
      if (rest < 8 || multiple % rest == 0) {
        rests.insert(rest);
      }
    }
    return is_right(given_ + 2 * multiple) &&
                   std::ranges::all_of(rests, [&](auto rest) { return is_wrong(given_ + rest); })
               ? std::optional(SizeMultiple{argument_, multiple, given_ + 1,
                                            at(given_ + 1).faults[0], scaling()})
               : std::nullopt;
  }

  /// Of the sizes that are `step` apart.
  std::optional<SizeLimit> find_limit(std::int64_t step) {
    if (!is_right(given_ + step)) {
      return std::nullopt;
    }
    scales_buffers_ = false;
    const std::int64_t guess = stretcher_.largest_size(most_) / step;
    const auto fits = [&](std::int64_t steps) { return is_right(steps * step); };
    std::int64_t right = given_ / step + 1;
    // Other faults than overflows mostly come early. An odd count has no luck with alignment.
    for (const std::int64_t rung : {2 * right + 1, 8 * right + 1, 64 * right + 1, guess}) {
      const std::int64_t next = std::min(rung, guess);
      if (next > right && !fits(next)) {
        if (!is_wrong(next * step)) {
          return std::nullopt;
        }
        right = first_failing(right, next, fits) - 1;
        break;
      }
      right = std::max(right, next);
    }
    return limit_at(right * step, (right + 1) * step);
  }

  std::optional<SizeLimit> limit_at(std::int64_t largest, std::int64_t failing_size) {
    const Judgement& judged = at(failing_size);
    if (!is_right(largest)) {
      return std::nullopt;
    }
    SizeLimit limit{argument_, largest, SizeCause::index_overflow, failing_size, {}, scaling()};
    // PTX shows that an argument is signed, but never that it is not.
    const bool may_be_signed = (most_ == UINT32_MAX || most_ == UINT16_MAX) && given_ <= most_ / 2;
    if (may_be_signed && largest > most_ / 2) {
      return std::nullopt;
    }
    if (failing_size > most_) {
      return most_ == INT32_MAX || most_ == INT16_MAX ? std::optional(limit) : std::nullopt;
    }
    if (!judged.faults.empty()) {
      limit.fault = judged.faults[0];
      limit.cause = limit.fault->code == FaultCode::index_overflow ? limit.cause : SizeCause::fault;
      const bool is_overrun = limit.fault->code == FaultCode::out_of_bounds;
      // An index leaves its range at an end of the grid, which every sample has. Any other fault
      // may come sooner, in a block that was not run.
      const bool may_come_sooner = limit.cause == SizeCause::fault && !is_overrun &&
                                   largest != given_ && !at(largest).covers_every_block;
      return may_come_sooner || (is_overrun && needs_absurd_buffer(largest)) ? std::nullopt
                                                                             : std::optional(limit);
    }
    limit.cause = SizeCause::grid_dimension;
    return std::ranges::count(judged.problems, ProblemCode::grid_dimension, &Problem::code) > 0
               ? std::optional(limit)
               : std::nullopt;
  }

  const Checker& checker_;
  const Launch& launch_;
  Geometry geometry_;
  std::size_t field_;
  std::size_t argument_;
  std::int64_t given_;
  std::int64_t most_;
  Sampler& sampler_;  ///< has the steps of the whole search
  Stretcher stretcher_;
  std::int64_t verdict_steps_ = most_steps;
  bool scales_buffers_ = false;
  bool has_lengthened_grid_ = false;
  std::array<std::int64_t, 3> outgrown_at_{INT64_MAX, INT64_MAX, INT64_MAX};  ///< by axis
  std::map<std::pair<std::int64_t, bool>, Judgement> judged_;
};

}  // namespace

void add_other_sizes(const Checker& checker, const Launch& launch, Check& found,
                     std::int64_t steps) {
  constexpr std::int64_t largest_size = std::int64_t{1} << 44;
  const ptx::Analysis& analysis = checker.sampler().analysis;
  const ptx::Inputs& inputs = checker.sampler().inputs;
  std::int64_t steps_left = checker.has_made_up_sizes() ? 0 : steps;
  for (std::size_t index = 0; index < analysis.program.fields.size() && steps_left > 0; ++index) {
    const ptx::Field& field = analysis.program.fields[index];
    const ptx::FieldUse& use = analysis.indexing.fields[index];
    const std::int64_t most =
        field.type.bits < 64 ? (std::int64_t{1} << (field.type.bits - (use.is_signed ? 1 : 0))) - 1
                             : largest_size;
    // Anything narrower is a flag or a mode.
    if (use.is_pointer || use.is_real || inputs.fields[index].traits != 0 || field.type.bits < 16 ||
        analysis.program.parameters[field.parameter].is_struct ||
        !analysis.flow.deciding_registers[ptx::at(field.reg)] || inputs.fields[index].bits < 1 ||
        std::cmp_greater(inputs.fields[index].bits, most)) {
      continue;
    }
    Sampler sampler(analysis, without_buffer_sizes(inputs));
    const std::int64_t share = sampler.steps_left = std::min(steps / 2, steps_left);
    SizeSearch(checker, launch, index, most, sampler).add_to(found);
    steps_left -= share - sampler.steps_left;
  }
  std::ranges::sort(found.size_limits, {}, &SizeLimit::argument);
  std::ranges::sort(found.size_multiples, {}, &SizeMultiple::argument);
}

}  // namespace smfit::checking
