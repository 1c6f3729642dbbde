#include "model/check/prove.hpp"

#include "model/check/placement.hpp"
#include "model/geometry.hpp"
#include "summary/summary.hpp"

namespace smfit::checking {
namespace {

using namespace summary;  // NOLINT(*-using-namespace): this file is about nothing else
using ptx::Op;
using ptx::Space;

/// Some tens of milliseconds' worth.
constexpr std::int64_t most_proof_steps = 250'000;
constexpr std::size_t most_suspects = 3;

/// Nothing was let pass in the threads that were run.
bool is_flawless(const Trace& trace) {
  return trace.is_finished && trace.findings.empty() && !trace.trusts.any() &&
         !trace.has_harmless_races && !trace.may_miss_faults;
}

bool is_whole_run(const ptx::Analysis& analysis, const Survey& seen) {
  if (!seen.is_whole || seen.trace.data_steers || seen.trace.has_clashing_atomics ||
      !is_flawless(seen.trace)) {
    return false;
  }
  const std::vector<ptx::Instruction>& code = analysis.program.instructions;
  for (std::size_t pc = 0; pc < code.size(); ++pc) {
    if ((code[pc].is_approximate || code[pc].mode == ptx::Mode::active_mask) &&
        analysis.flow.steps[pc].decides) {
      return false;
    }
  }
  return true;
}

/// Shows the premises of the rule, or finds threads for which one fails.
class Prover {
 public:
  Prover(const Sampler& sampler, const Geometry& geometry, Proof& proof)
      : program_(sampler.analysis.program),
        inputs_(sampler.inputs),
        geometry_(geometry),
        suspects_(proof.suspects),
        summary_(summarise(sampler.analysis, inputs_, geometry, {0, 0, 0}, geometry.grid, formulas_,
                           budget_)) {}

  /// `has_block` says that one whole block was run, and was right.
  [[nodiscard]] bool holds(bool has_block) {
    bool is_shown = has_block || !summary_.has_uncounted_loop;
    for (const Facts& mishap : summary_.mishaps) {
      is_shown &= is_impossible(mishap, 1);
    }
    for (const Action& action : summary_.actions) {
      const ptx::Instruction& in = program_.instructions[action.pc];
      const Interval range = formulas_.range_of(action.address);
      const Space space = space_of(in, static_cast<std::uint64_t>(range.least));
      if (space != space_of(in, static_cast<std::uint64_t>(range.most))) {
        is_shown = false;
      } else if (!in.accesses_memory() || space == Space::shared) {
        is_shown &= has_block && !action.varies;
      } else if (space == Space::global || action.varies || !has_block) {
        is_shown &= stays_inside(action, space, range);
      }
    }
    for (const auto& [start, actions] : by_buffer_) {
      for (std::size_t first = 0; first < actions.size(); ++first) {
        for (std::size_t second = first; second < actions.size(); ++second) {
          is_shown &= never_meet(actions[first], actions[second]);
        }
      }
    }
    return is_shown;
  }

 private:
  /// Where it is possible, the threads of an example become suspects.
  bool is_impossible(const Facts& facts, std::size_t thread_count) {
    const auto example = formulas_.example_of(facts);
    if (!example) {
      return true;
    }
    std::vector<Thread>& threads = suspects_.emplace_back();
    for (VariableId thread = 0; threads.size() < thread_count; thread = Formulas::other_thread) {
      threads.push_back(summary_.thread_in(*example, thread));
    }
    if (suspects_.size() == most_suspects) {
      throw OutOfReach();
    }
    return false;
  }

  bool always_holds(const Action& action, ConditionId claim) {
    Facts facts = action.path.facts;
    facts.push_back(formulas_.negated(claim));
    return is_impossible(facts, 1);
  }

  /// Of one buffer or array, and aligned.
  bool stays_inside(const Action& action, Space space, Interval range) {
    const ptx::Instruction& in = program_.instructions[action.pc];
    const auto lowest = static_cast<std::uint64_t>(range.least);
    const ptx::Extent extent = extent_of(program_, inputs_, space, lowest);
    const bool is_one_place =
        extent_of(program_, inputs_, space, static_cast<std::uint64_t>(range.most)).offset -
            extent.offset ==
        range.most - range.least;
    const bool is_large_enough =  // as the answer then says that it assumes
        !extent.size && space == Space::global &&
        ptx::part_of(lowest, ptx::buffer_shift).index < inputs_.buffers.size() &&
        !formulas_.origin_of(action.address).is_loose;
    if (!is_one_place || extent.alignment < in.alignment() || (!extent.size && !is_large_enough)) {
      return false;
    }
    const Whole start = range.least - extent.offset;
    const Term offset = action.address - start;
    if (space == Space::global) {
      by_buffer_[static_cast<std::uint64_t>(start)].push_back({&action, offset});
    }
    return always_holds(
               action, formulas_.within(offset, {0, extent.size.value_or(INT64_MAX) - in.bytes})) &&
           always_holds(action, formulas_.equal(formulas_.remainder(offset, in.alignment()), 0));
  }

  struct Access {
    const Action* action = nullptr;
    Term offset;  ///< in its buffer
  };

  /// In two threads, unless both read or both are atomic.
  bool never_meet(const Access& a, const Access& b) {
    const ptx::Instruction& first = program_.instructions[a.action->pc];
    const ptx::Instruction& second = program_.instructions[b.action->pc];
    budget_.spend(1);
    const Interval reach{1 - first.bytes, second.bytes - 1};
    const Interval from = formulas_.range_of(a.offset);
    const Interval to = formulas_.range_of(b.offset);
    if ((first.op == second.op && first.op != Op::store &&
         (first.op == Op::load || first.bytes == second.bytes)) ||
        from.most - to.least < reach.least || from.least - to.most > reach.most) {
      return true;
    }
    const Term gap = a.offset - Formulas::of_other_thread(b.offset);
    Facts differ;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Term own = summary_.block_index.at(axis) * along(geometry_.block, axis) +
                       summary_.thread_index.at(axis);
      const Term ahead = own - Formulas::of_other_thread(own);
      differ.push_back(formulas_.not_negative(ahead - 1));
      differ.push_back(&a == &b ? never : formulas_.not_negative(Term(-1) - ahead));
    }
    Facts facts{formulas_.any_of(differ), formulas_.not_negative(gap - reach.least),
                formulas_.not_negative(Term(reach.most) - gap),
                formulas_.of_other_thread(formulas_.all_of(b.action->path.facts))};
    facts.insert(facts.end(), a.action->path.facts.begin(), a.action->path.facts.end());
    return is_impossible(facts, 2);
  }

  const ptx::Program& program_;
  const ptx::Inputs& inputs_;
  const Geometry& geometry_;
  std::vector<std::vector<Thread>>& suspects_;
  Budget budget_{most_proof_steps};
  Formulas formulas_{budget_};
  Summary summary_;
  std::map<std::uint64_t, std::vector<Access>> by_buffer_;
};

}  // namespace

Proof prove(const Sampler& sampler, const Geometry& geometry, const Survey& seen) {
  Proof proof{is_whole_run(sampler.analysis, seen)};
  if (!proof.holds) {
    try {
      proof.holds = Prover(sampler, geometry, proof)
                        .holds(seen.has_whole_block && is_flawless(seen.trace) &&
                               !seen.trace.reads_unwritten);
    } catch (const OutOfReach&) {
      proof.holds = false;
    }
  }
  proof.holds = proof.holds &&
                std::ranges::none_of(sampler.analysis.program.instructions,
                                     &ptx::Instruction::is_beyond_proof) &&
                !rests_on_placement(sampler.analysis, sampler.inputs);
  return proof;
}

}  // namespace smfit::checking
