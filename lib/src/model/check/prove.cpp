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
         !trace.has_harmless_races && !trace.may_miss_faults && !trace.reads_unwritten;
}

/// The GPU may give other bits than the machine, and those may decide a branch or an address, by
/// way of memory too.
bool is_steered_by_open_bits(const ptx::Analysis& analysis) {
  bool has_open_bits = false;
  bool is_steered = false;
  for (std::size_t pc = 0; pc < analysis.program.instructions.size(); ++pc) {
    const ptx::Instruction& in = analysis.program.instructions[pc];
    const bool is_open = in.is_approximate || in.mode == ptx::Mode::active_mask;
    has_open_bits |= is_open;
    is_steered |= (is_open || (in.accesses_memory() && in.space != Space::parameter)) &&
                  std::ranges::any_of(in.results, [&](int reg) -> bool {
                    return analysis.flow.deciding_registers[ptx::at(reg)];
                  });
  }
  return has_open_bits && is_steered;
}

bool is_followed_to_the_end(const Sampler& sampler, const Trace& trace) {
  return std::ranges::none_of(sampler.analysis.program.instructions,
                              &ptx::Instruction::is_beyond_proof) &&
         !rests_on_placement(sampler.analysis.program, sampler.inputs, trace);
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
      if (in.accesses_memory() && (!action.space || !is_allowed(in, *action.space))) {
        is_shown = false;
      } else if (!in.accesses_memory() || action.space == Space::shared) {
        is_shown &= has_block && !action.varies;
      } else if (action.space == Space::global || action.varies || !has_block) {
        is_shown &= stays_inside(action, *action.space);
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
  bool stays_inside(const Action& action, Space space) {
    const Interval range = formulas_.range_of(action.address);
    const ptx::Instruction& in = program_.instructions[action.pc];
    const auto lowest = static_cast<std::uint64_t>(range.least);
    const ptx::Extent extent = extent_of(program_, inputs_, space, lowest);
    const bool is_one_place =
        extent_of(program_, inputs_, space, static_cast<std::uint64_t>(range.most)).offset -
            extent.offset ==
        range.most - range.least;
    const bool is_large_enough =  // as the answer then says that it assumes
        !extent.size && space == Space::global && extent.index < inputs_.buffers.size() &&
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

bool stands_for_all_runs(const Sampler& sampler, const Trace& whole) {
  return is_flawless(whole) && !whole.data_steers && !whole.has_clashing_atomics &&
         !is_steered_by_open_bits(sampler.analysis) && is_followed_to_the_end(sampler, whole);
}

Proof prove(const Sampler& sampler, const Geometry& geometry, const Survey& seen) {
  Proof proof{seen.is_whole && stands_for_all_runs(sampler, seen.trace)};
  try {
    proof.holds =
        proof.holds ||
        (Prover(sampler, geometry, proof).holds(seen.has_whole_block && is_flawless(seen.trace)) &&
         is_followed_to_the_end(sampler, seen.trace));
  } catch (const OutOfReach&) {
    proof.holds = false;
  }
  return proof;
}

}  // namespace smfit::checking
