#include "machine/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "machine/interpreter.hpp"

namespace smfit::ptx {
namespace {

constexpr std::int64_t max_steps_per_run = 200'000;
constexpr std::size_t max_accesses_per_run = 20'000;
/// A loop that data ends is taken to make this many rounds.
constexpr int data_rounds = 8;
/// Enough to see a stencil's window, and that a loop's counter moves evenly.
constexpr int rounds_before_skip = 4;
constexpr int most_uneven_rounds = 40;
constexpr int loads_in_flight = 16;

std::uint64_t made_up_value(std::uint64_t address, Type type, std::uint64_t range) {
  std::uint64_t mixed = (address ^ address >> 29) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93 >> 24;
  if (type.kind != Kind::real) {
    return mixed % (type.bits < 32 ? std::min(range, std::uint64_t{1} << type.bits) : range);
  }
  const double fraction = static_cast<double>(mixed) * 0x1p-40;
  return type.bits == 64 ? std::bit_cast<std::uint64_t>(fraction)
                         : std::bit_cast<std::uint32_t>(static_cast<float>(fraction));
}

Probes probes_in(const Lanes& lanes) {
  Probes probes = 0;
  std::ranges::for_each(lanes, [&](Lane lane) { probes |= Probes{1} << lane; });
  return probes;
}

/// It runs only the instructions that decide an address or a branch, and counts the others.
class Sketcher : Interpreter {
 public:
  Sketcher(Machine& machine, const SketchSetup& setup, std::int64_t& steps_left)
      : Interpreter(machine, setup.geometry, setup.probes),
        code_(program_.instructions),
        setup_(setup),
        steps_left_(steps_left),
        loops_(flow_.loops.size()),
        loads_deep_(at(program_.register_count)) {
    std::erase_if(active_, [&](Lane lane) { return !has(setup.running, lane); });
    live_count_ = active_.size();
  }

  Sketch run() && {
    steps_left_ -= layout_.lasting_slots / 16;
    const std::int64_t last_step = std::max<std::int64_t>(steps_left_ - max_steps_per_run, 0);
    for (const bool has_room = set_registers(); has_room && !run_.is_finished &&
                                                steps_left_ > last_step &&
                                                run_.accesses.size() < max_accesses_per_run;) {
      take_turns();
      run_.is_finished = active_.empty();
      if (!run_.is_finished) {
        step();
      }
    }
    return std::move(run_);
  }

 private:
  /// Where the current round of a loop began.
  struct Round {
    int number = 0;
    std::size_t first_access = 0;
    std::size_t earlier_first_access = 0;
    std::size_t first_stretch = 0;
    Workload workload;
    std::vector<ProbeValues> carried;
  };
  /// The last three differences between a comparison's operands.
  using Margins = std::array<double, 3>;

  [[nodiscard]] double share_of(Probes probes) const {
    if (setup_.samples == 0) {
      return 1;
    }
    const std::int64_t threads = geometry_.block.x * geometry_.block.y * geometry_.block.z;
    const double one_warp = std::min(1.0, warp_size / static_cast<double>(threads));
    // What one sample alone does is most often the first warp's task, such as storing a sum.
    const int sampled = std::popcount(probes & setup_.samples);
    return sampled < 2
               ? one_warp
               : std::max(one_warp, static_cast<double>(sampled) / std::popcount(setup_.samples));
  }

  void count_effort(std::size_t end) {
    const double share = setup_.samples == 0 ? 1 : share_of(probes_in(active_));
    Effort effort = flow_.steps[end].effort_before;
    effort.add(flow_.steps[pc_].effort_before, -1);
    run_.workload.effort.add(effort, share);
    run_.workload.longest_issues += effort.issues;
    if (setup_.records_path) {
      run_.path.push_back({pc_, end, share});
    }
  }

  /// Whether any active probe's value has one of the traits.
  [[nodiscard]] bool any_is(Column column, Traits traits) const {
    return column.stride == 0
               ? column[0].is(traits)
               : std::ranges::any_of(active_, [&](Lane lane) { return column[lane].is(traits); });
  }

  void step() {
    --steps_left_;
    const std::size_t next = std::min(flow_.steps[pc_].next_deciding,
                                      ready_.empty() ? code_.size() : ready_.begin()->first);
    count_effort(std::max(next, pc_ + 1));
    if (next > pc_) {
      pc_ = next;
      return;
    }
    const Instruction& in = code_[pc_];
    if (in.op == Op::branch || in.op == Op::exit) {
      jump(in);
      return;
    }
    if (in.guard == no_register || any_is(column_of(in.guard), trait::data)) {
      execute(in, active_);
    } else if (const Lanes lanes = guarded(in); !lanes.empty()) {
      execute(in, lanes);
    }
    ++pc_;
  }

  Lanes guarded(const Instruction& in) {
    const Column guard = column_of(in.guard);
    run_.used_guess |= any_is(guard, trait::guessed);
    run_.has_doubt |= any_is(guard, trait::guessed | trait::data);
    Lanes passing = active_;
    std::erase_if(passing,
                  [&](Lane lane) { return ((guard[lane].bits & 1) != 0) == in.guard_is_negated; });
    return passing;
  }

  /// Gives the instruction's results the bits `of(lane, result)`, as data.
  template <class Of>
  void make_up(const Instruction& in, const Lanes& lanes, const Of& of) {
    for (std::size_t item = 0; item < in.results.size(); ++item) {
      if (flow_.deciding_registers[at(in.results[item])]) {
        ProbeValues bits{};
        std::ranges::for_each(lanes, [&](Lane lane) { bits[lane] = of(lane, item); });
        Value* const results = destination(in.results[item]);
        std::ranges::for_each(lanes,
                              [&](Lane lane) { results[lane] = {bits[lane], 0, trait::data}; });
      }
    }
  }

  void execute(const Instruction& in, const Lanes& lanes) {
    int loads_deep = 0;
    for (const Operand& operand :
         std::span(in.sources).first(in.accesses_memory() ? 1 : in.sources.size())) {
      loads_deep =
          std::max(loads_deep, operand.reg == no_register ? 0 : loads_deep_[at(operand.reg)]);
    }
    if (in.op == Op::barrier) {
      ++run_.workload.barriers;
      loads_since_wait_ = 0;
    }
    if (in.accesses_memory()) {
      loads_deep += access(in, lanes, loads_deep) ? 1 : 0;
    } else if (!can_evaluate(operation_of(in))) {
      const Column a = source(in, 0);
      const Column b = source(in, 1);
      make_up(in, lanes, [&](Lane lane, std::size_t /*item*/) {
        return in.op == Op::shuffle
                   ? a[lane].bits
                   : made_up_value(a[lane].bits + b[lane].bits, in.type, setup_.data_range);
      });
    } else {
      if (in.op == Op::compare && flow_.steps[pc_].loop != no_loop) {
        const Value a = source(in, 0)[lanes[0]];
        const Value b = source(in, 1)[lanes[0]];
        const double margin = number_in(a.bits, in.source_type) - number_in(b.bits, in.source_type);
        Margins& margins = margins_[pc_];
        margins = {margins[1], margins[2], a.is(trait::data) || b.is(trait::data) ? 0 : margin};
      }
      compute(in, lanes);
    }
    std::ranges::for_each(in.results, [&](int reg) { loads_deep_[at(reg)] = loads_deep; });
  }

  /// Returns whether it is to global memory.
  bool access(const Instruction& in, const Lanes& lanes, int loads_deep) {
    const Column base = source(in, 0);
    const Space space = space_of(in, base[lanes[0]].bits);
    const Probes probes = probes_in(lanes);
    Access made{pc_,    in.op != Op::load,         space == Space::shared,
                probes, any_is(base, trait::data), share_of(probes)};
    for (const Lane lane : lanes) {
      made.addresses[lane] = (base[lane].bits + static_cast<std::uint64_t>(in.offset)) &
                             (made.is_shared ? UINT32_MAX : UINT64_MAX);
    }
    if (space == Space::global || made.is_shared) {
      run_.used_guess |= any_is(base, trait::guessed);
      run_.accesses.push_back(made);
    }
    make_up(in, lanes, [&](Lane lane, std::size_t item) {
      return made_up_value(made.addresses[lane] + item + (in.op == Op::load ? 0U : lane), in.type,
                           setup_.data_range);
    });
    if (space == Space::global) {
      count_waits(in.op == Op::load || !in.results.empty(), made.is_data_dependent, loads_deep);
    }
    return space == Space::global;
  }

  void count_waits(bool waits, bool is_indirect, int loads_deep) {
    const bool must_wait =
        loads_since_wait_ % loads_in_flight == 0 || (is_indirect && !last_load_was_indirect_);
    if (waits) {
      const double slow_paths = run_.workload.effort.slow_paths;
      const bool is_held_up =
          std::exchange(slow_paths_at_load_, slow_paths) < slow_paths || loads_deep > deepest_load_;
      run_.workload.memory_waits += must_wait ? 1 : 0;
      run_.workload.serial_waits += is_held_up && !must_wait ? 1 : 0;
      deepest_load_ = std::max(deepest_load_, loads_deep);
    }
    loads_since_wait_ = waits ? loads_since_wait_ + 1 : 0;
    last_load_was_indirect_ = is_indirect;
  }

  void jump(const Instruction& in) {
    const std::size_t target = in.op == Op::exit ? code_.size() : in.target;
    const int loop = flow_.steps[pc_].loop;
    Lanes taking = in.guard == no_register ? active_ : choose(in, target, loop);
    loads_since_wait_ = 0;
    if (!taking.empty() && target <= pc_ && !start_round(at(flow_.steps[target].loop))) {
      taking.clear();
    }
    if (loop != no_loop && (taking.empty() || taking == active_) &&
        !flow_.loops[at(loop)].holds(taking.empty() ? pc_ + 1 : target)) {
      loops_[at(loop)].number = 0;
    }
    if (target == code_.size()) {
      live_count_ -= taking.size();
    } else if (!taking.empty()) {
      merge(ready_[target], taking);
    }
    std::erase_if(active_, [gone = probes_in(taking)](Lane lane) { return has(gone, lane); });
    ++pc_;
  }

  /// The probes that take a conditional branch. An unknown never decides that a thread does
  /// nothing.
  Lanes choose(const Instruction& in, std::size_t target, int loop) {
    Lanes as_computed = guarded(in);
    const bool is_data = any_is(column_of(in.guard), trait::data);
    if (!is_data && !any_is(column_of(in.guard), trait::guessed)) {
      return as_computed;
    }
    if (setup_.records_path) {
      run_.path.back().ends_in_doubt = true;
    }
    const auto all_if = [&](bool jumps) { return jumps ? active_ : Lanes(); };
    const int round = loop == no_loop ? 0 : loops_[at(loop)].number;
    const bool jump_stays = loop != no_loop && flow_.loops[at(loop)].holds(target);
    const bool next_stays = loop != no_loop && flow_.loops[at(loop)].holds(pc_ + 1);
    if (jump_stays != next_stays && (is_data || (round == 0 && next_stays))) {
      return all_if((round + 1 < data_rounds) == jump_stays);
    }
    const bool jump_works = flow_.steps[target].reaches_global;
    if (jump_stays == next_stays && jump_works != flow_.steps[pc_ + 1].reaches_global) {
      return all_if(jump_works);
    }
    return is_data ? all_if(flow_.steps[pc_].skips_cold_code) : as_computed;
  }

  /// Returns whether the loop goes on.
  bool start_round(std::size_t loop_index) {
    const Loop& loop = flow_.loops[loop_index];
    Round& round = loops_[loop_index];
    const bool is_hurried = run_.accesses.size() > max_accesses_per_run / 16;
    if (++round.number >= (is_hurried ? 3 : rounds_before_skip)) {
      const std::optional<double> left = rounds_left(loop);
      if (left > 3) {
        skip_rounds(loop, round, std::floor(std::min(*left, 1e12)) - 2);
      } else if (!left && round.number > most_uneven_rounds) {
        return false;
      }
    }
    round.earlier_first_access = std::exchange(round.first_access, run_.accesses.size());
    round.first_stretch = run_.path.size();
    round.workload = run_.workload;
    round.carried.resize(loop.carried.size());
    for (std::size_t index = 0; index < loop.carried.size(); ++index) {
      const Column now = column_of(loop.carried[index]);
      std::ranges::for_each(active_,
                            [&](Lane lane) { round.carried[index][lane] = now[lane].bits; });
    }
    steps_left_ -= std::ssize(loop.carried) + std::ssize(loop.comparisons);
    return true;
  }

  /// Until the first of the loop's comparisons that move evenly changes its outcome.
  std::optional<double> rounds_left(const Loop& loop) {
    std::optional<double> least;
    for (const std::size_t pc : loop.comparisons) {
      const auto [older, old, now] = margins_[pc];
      if (const double step = now - old; step != 0 && step == old - older && now * step <= 0) {
        least = std::min(least.value_or(HUGE_VAL), -now / step);
      }
    }
    return least;
  }

  /// Whether an access of the last round is at another address than in the round before.
  [[nodiscard]] bool has_moved(const Round& round, std::size_t index) const {
    const Access& now = run_.accesses[index];
    const Access& before = run_.accesses[round.earlier_first_access + index - round.first_access];
    const std::size_t probe = first_of(now.probes);
    return before.pc != now.pc || before.addresses[probe] != now.addresses[probe];
  }

  void skip_rounds(const Loop& loop, const Round& round, double rounds) {
    for (std::size_t index = round.first_access; index < run_.accesses.size(); ++index) {
      run_.accesses[index].count *= 1 + rounds;
      run_.accesses[index].fresh_count *= has_moved(round, index) ? 1 + rounds : 1;
    }
    for (Stretch& stretch : std::span(run_.path).subspan(round.first_stretch)) {
      stretch.count *= 1 + rounds;
    }
    Workload last = run_.workload;
    last.add(round.workload, -1);
    run_.workload.add(last, rounds);
    for (std::size_t index = 0; index < loop.carried.size(); ++index) {
      Value* const values = destination(loop.carried[index]);
      for (const Lane lane : active_) {
        Value& value = values[lane];
        value.bits += value.is(trait::data) ? 0
                                            : (value.bits - round.carried[index][lane]) *
                                                  static_cast<std::uint64_t>(rounds);
      }
    }
    for (const std::size_t pc : loop.comparisons) {
      margins_[pc] = {};
    }
  }

  const std::vector<Instruction>& code_;
  const SketchSetup& setup_;
  std::int64_t& steps_left_;
  Sketch run_;
  std::vector<Round> loops_;
  std::map<std::size_t, Margins> margins_;
  /// By register: how many global loads, each needing the last, lead to it.
  std::vector<int> loads_deep_;
  int loads_since_wait_ = 0;
  int deepest_load_ = 0;
  double slow_paths_at_load_ = 0;
  bool last_load_was_indirect_ = false;
};

}  // namespace

Sketch sketch(Machine& machine, const SketchSetup& setup, std::int64_t& steps_left) {
  return Sketcher(machine, setup, steps_left).run();
}

}  // namespace smfit::ptx
