#include "code/prober.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "ptx/arithmetic.hpp"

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

}  // namespace

/// The state of one run. Probes that part ways wait until the others catch up: the earliest
/// instruction always runs first.
class Prober::Runner {
 public:
  Runner(Prober& prober, const RunSetup& setup)
      : prober_(prober),
        code_(prober.analysis_.program.instructions),
        flow_(prober.analysis_.flow),
        setup_(setup),
        loops_(flow_.loops.size()),
        active_(setup.running) {
    set_registers();
  }

  Run run() && {
    const std::int64_t last_step =
        std::max<std::int64_t>(prober_.steps_left_ - max_steps_per_run, 0);
    while (prober_.steps_left_ > last_step && run_.accesses.size() < max_accesses_per_run) {
      if (!waiting_.empty() && (active_ == 0 || waiting_.begin()->first <= place_)) {
        take_turns();
      } else if (active_ == 0) {
        run_.is_finished = true;
        break;
      } else {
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
    std::vector<Value> carried;
  };
  /// The last three differences between a comparison's operands.
  using Margins = std::array<double, 3>;

  Value& value_of(int reg) { return prober_.values_[at(prober_.slots_[at(reg)])]; }

  void set_registers() {
    for (Value& value : prober_.values_) {
      value.is_uniform = true;
      value.doubt = {.is_data = true};
      value.bits[0] = 0;
    }
    const auto set = [&](int reg, const auto& of_probe) {
      Value& value = value_of(reg) = {false};
      std::ranges::transform(setup_.probes, value.bits.begin(), [&](const Probe& probe) {
        return static_cast<std::uint64_t>(of_probe(probe));
      });
      value.is_uniform = std::ranges::count(value.bits, value.bits[0]) == probe_count;
    };
    int axis = 0;
    for (const auto member : {&Dim3::x, &Dim3::y, &Dim3::z}) {
      set(thread_index + axis, [&](const Probe& probe) { return probe.thread.*member; });
      set(block_index + axis, [&](const Probe& probe) { return probe.block.*member; });
      set(block_size + axis, [&](const Probe& /*probe*/) { return setup_.block.*member; });
      set(grid_size + axis++, [&](const Probe& /*probe*/) { return setup_.grid.*member; });
    }
    set(lane_index, [&](const Probe& probe) {
      return ((probe.thread.z * setup_.block.y + probe.thread.y) * setup_.block.x +
              probe.thread.x) %
             warp_size;
    });
    const std::vector<Field>& fields = prober_.analysis_.program.fields;
    for (std::size_t index = 0; index < fields.size(); ++index) {
      value_of(fields[index].reg) = {true, setup_.fields[index].doubt, {setup_.fields[index].bits}};
    }
  }

  void take_turns() {
    if (active_ != 0) {
      waiting_[place_] |= active_;
    }
    std::tie(place_, active_) = *waiting_.begin();
    waiting_.erase(waiting_.begin());
  }

  [[nodiscard]] double share_of(Probes probes) const {
    if (setup_.samples == 0) {
      return 1;
    }
    const double one_warp = std::min(
        1.0, warp_size / static_cast<double>(setup_.block.x * setup_.block.y * setup_.block.z));
    // What one sample alone does is most often the first warp's task, such as storing a sum.
    const int sampled = std::popcount(probes & setup_.samples);
    return sampled < 2
               ? one_warp
               : std::max(one_warp, static_cast<double>(sampled) / std::popcount(setup_.samples));
  }

  void count_effort(std::size_t end) {
    Effort effort = flow_.steps[end].effort_before;
    effort.add(flow_.steps[place_].effort_before, -1);
    run_.workload.effort.add(effort, share_of(active_));
    run_.workload.longest_issues += effort.issues;
    if (setup_.records_path) {
      run_.path.push_back({place_, end, share_of(active_)});
    }
  }

  void step() {
    --prober_.steps_left_;
    const std::size_t next = std::min(flow_.steps[place_].next_deciding,
                                      waiting_.empty() ? code_.size() : waiting_.begin()->first);
    count_effort(std::max(next, place_ + 1));
    if (next > place_) {
      place_ = next;
      return;
    }
    const Instruction& in = code_[place_];
    if (in.op == Op::branch || in.op == Op::exit) {
      jump(in);
      return;
    }
    const Probes probes =
        in.guard == no_register || value_of(in.guard).doubt.is_data ? active_ : guarded(in);
    if (probes != 0 && in.accesses_memory()) {
      access(in, probes);
    } else if (probes != 0) {
      compute(in, probes);
    }
    ++place_;
  }

  Probes guarded(const Instruction& in) {
    const Value& guard = value_of(in.guard);
    Probes holds = 0;
    for (std::size_t probe = 0; probe < probe_count; ++probe) {
      holds |= (guard[probe] & 1) << probe;
    }
    run_.used_guess |= guard.doubt.is_guessed;
    run_.in_doubt |= guard.doubt.is_guessed || guard.doubt.is_data ? active_ : 0;
    return active_ & (in.guard_is_negated ? ~holds : holds);
  }

  const Value& source(const Instruction& in, std::size_t index) {
    const Operand operand = index < in.sources.size() ? in.sources[index] : Operand{};
    if (operand.reg != no_register) {
      return value_of(operand.reg);
    }
    constants_.at(index).bits[0] = operand.constant;
    return constants_.at(index);
  }

  /// Sets a register of `probes` to `of_probe(probe)`. The others keep theirs if they may need it.
  template <class OfProbe>
  void write(int reg, Probes probes, bool is_uniform, Doubt doubt, const OfProbe& of_probe) {
    if (!flow_.deciding_registers[at(reg)]) {
      return;
    }
    Value& value = value_of(reg);
    const bool is_whole = probes == active_ && waiting_.empty();
    const bool is_only_write =
        flow_.definitions[at(reg)] == 1 && flow_.steps[place_].loop == no_loop;
    if (is_uniform && (is_whole || is_only_write)) {
      value.bits[0] = of_probe(0);
      value.is_uniform = true;
    } else {
      if (value.is_uniform) {
        value.bits.fill(std::uint64_t{value.bits[0]});
      }
      const std::uint64_t shared = is_uniform ? of_probe(0) : 0;
      for (Probes left = probes; left != 0; left &= left - 1) {
        value.bits[first_of(left)] = is_uniform ? shared : of_probe(first_of(left));
      }
      value.is_uniform = false;
    }
    value.doubt = doubt;
  }

  void compute(const Instruction& in, Probes probes) {
    const Operation operation = operation_of(in);
    const Value& a = source(in, 0);
    const Value& b = source(in, 1);
    const Value& c = source(in, 2);
    const Value& d = source(in, 3);
    Doubt doubt = a.doubt;
    doubt.add(b.doubt);
    doubt.add(c.doubt);
    doubt.add(d.doubt);
    const bool is_uniform = a.is_uniform && b.is_uniform && c.is_uniform && d.is_uniform;
    if (in.op == Op::barrier) {
      ++run_.workload.barriers;
      loads_since_wait_ = 0;
    }
    if (!can_evaluate(operation) || (in.op == Op::pack && in.sources.size() != 2) ||
        (in.op == Op::unpack && in.results.size() != 2)) {
      doubt.is_data = true;
      for (const int result : in.results) {
        write(result, probes, is_uniform, doubt, [&](std::size_t probe) {
          return in.op == Op::shuffle
                     ? a[probe]
                     : made_up_value(a[probe] + b[probe], in.type, setup_.data_range);
        });
      }
      return;
    }
    if (in.op == Op::compare && flow_.steps[place_].loop != no_loop) {
      Margins& margins = margins_[place_];
      const double margin = number_in(a[first_of(probes)], in.source_type) -
                            number_in(b[first_of(probes)], in.source_type);
      margins = {margins[1], margins[2], doubt.is_data ? 0 : margin};
    }
    if (in.op == Op::unpack) {
      write(in.results[1], probes, is_uniform, doubt,
            [&](std::size_t probe) { return a[probe] >> std::min(in.type.bits, 64) / 2; });
    }
    write(in.results[0], probes, is_uniform, doubt, [&](std::size_t probe) {
      return evaluate(operation, a[probe], b[probe], c[probe], d[probe]);
    });
  }

  void access(const Instruction& in, Probes probes) {
    const Value& base = source(in, 0);
    const bool is_uniform = base.is_uniform;
    Access made{place_, in.op != Op::load, false, probes, base.doubt, share_of(probes)};
    const std::uint64_t space_bits = base[first_of(probes)] >> space_shift << space_shift;
    const auto is_in = [&](Space space) {
      return in.space == space || (in.space == Space::generic && space_bits == generic_base(space));
    };
    made.is_shared = is_in(Space::shared);
    for (std::size_t probe = 0; probe < probe_count; ++probe) {
      made.addresses[probe] = (base[probe] + static_cast<std::uint64_t>(in.offset)) &
                              (made.is_shared ? UINT32_MAX : UINT64_MAX);
    }
    for (std::size_t item = 0; item < in.results.size(); ++item) {
      write(in.results[item], probes, is_uniform && in.op == Op::load,
            {.is_data = true, .loads_deep = made.doubt.loads_deep + (is_in(Space::global) ? 1 : 0)},
            [&](std::size_t probe) {
              return made_up_value(made.addresses[probe] + item + (in.op == Op::load ? 0 : probe),
                                   in.type, setup_.data_range);
            });
    }
    if (is_in(Space::global)) {
      const bool waits = in.op == Op::load || !in.results.empty();
      const bool must_wait = loads_since_wait_ % loads_in_flight == 0 ||
                             (made.doubt.is_data && !last_load_was_indirect_);
      run_.workload.memory_waits += waits && must_wait ? 1 : 0;
      if (waits) {
        const double slow_paths = run_.workload.effort.slow_paths;
        const bool is_held_up = std::exchange(slow_paths_at_load_, slow_paths) < slow_paths ||
                                made.doubt.loads_deep > deepest_load_;
        run_.workload.serial_waits += is_held_up && !must_wait ? 1 : 0;
        deepest_load_ = std::max(deepest_load_, made.doubt.loads_deep);
      }
      loads_since_wait_ = waits ? loads_since_wait_ + 1 : 0;
      last_load_was_indirect_ = made.doubt.is_data;
    } else if (!made.is_shared) {
      return;
    }
    run_.used_guess |= made.doubt.is_guessed;
    run_.accesses.push_back(made);
  }

  void jump(const Instruction& in) {
    const std::size_t target = in.op == Op::exit ? code_.size() : in.target;
    const int loop = flow_.steps[place_].loop;
    Probes taking = in.guard == no_register ? active_ : choose(in, target, loop);
    loads_since_wait_ = 0;
    if (taking != 0 && target <= place_ && !start_round(at(flow_.steps[target].loop))) {
      taking = 0;
    }
    const std::size_t destination = taking == 0 ? place_ + 1 : target;
    if (loop != no_loop && (taking == 0 || taking == active_) &&
        !flow_.loops[at(loop)].holds(destination)) {
      loops_[at(loop)].number = 0;
    }
    if (taking != 0 && target < code_.size()) {
      waiting_[target] |= taking;
    }
    active_ &= ~taking;
    ++place_;
  }

  /// The probes that take a conditional branch. An unknown never decides that a thread does
  /// nothing.
  Probes choose(const Instruction& in, std::size_t target, int loop) {
    const Probes as_computed = guarded(in);
    const Doubt doubt = value_of(in.guard).doubt;
    if (!doubt.is_data && !doubt.is_guessed) {
      return as_computed;
    }
    if (setup_.records_path) {
      run_.path.back().ends_in_doubt = true;
    }
    const int round = loop == no_loop ? 0 : loops_[at(loop)].number;
    const bool jump_stays = loop != no_loop && flow_.loops[at(loop)].holds(target);
    const bool next_stays = loop != no_loop && flow_.loops[at(loop)].holds(place_ + 1);
    if (jump_stays != next_stays && (doubt.is_data || (round == 0 && next_stays))) {
      return (round + 1 < data_rounds) == jump_stays ? active_ : 0;
    }
    const bool jump_works = flow_.steps[target].reaches_global;
    if (jump_stays == next_stays && jump_works != flow_.steps[place_ + 1].reaches_global) {
      return jump_works ? active_ : 0;
    }
    if (!doubt.is_data) {
      return as_computed;
    }
    return flow_.steps[place_].skips_cold_code ? active_ : 0;
  }

  /// Returns whether the loop goes on.
  bool start_round(std::size_t index) {
    const Loop& loop = flow_.loops[index];
    Round& round = loops_[index];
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
    std::ranges::transform(loop.carried, round.carried.begin(),
                           [&](int reg) { return value_of(reg); });
    prober_.steps_left_ -= std::ssize(loop.carried) + std::ssize(loop.comparisons);
    return true;
  }

  /// Until the first of the loop's comparisons that move evenly changes its outcome.
  std::optional<double> rounds_left(const Loop& loop) {
    std::optional<double> least;
    for (const std::size_t place : loop.comparisons) {
      const auto [older, old, now] = margins_[place];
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
    return before.place != now.place || before.addresses[probe] != now.addresses[probe];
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
      const Value now = value_of(loop.carried[index]);
      const Value& before = round.carried[index];
      write(loop.carried[index], active_, now.is_uniform && before.is_uniform, now.doubt,
            [&](std::size_t probe) {
              return now[probe] + (now.doubt.is_data ? 0
                                                     : (now[probe] - before[probe]) *
                                                           static_cast<std::uint64_t>(rounds));
            });
    }
    for (const std::size_t place : loop.comparisons) {
      margins_[place] = {};
    }
  }

  Prober& prober_;
  const std::vector<Instruction>& code_;
  const Flow& flow_;
  const RunSetup& setup_;
  Run run_;
  std::vector<Round> loops_;
  std::map<std::size_t, Margins> margins_;
  std::array<Value, 4> constants_;
  std::size_t place_ = 0;
  Probes active_;
  std::map<std::size_t, Probes> waiting_;
  int loads_since_wait_ = 0;
  int deepest_load_ = 0;
  double slow_paths_at_load_ = 0;
  bool last_load_was_indirect_ = false;
};

Prober::Prober(const Analysis& analysis) : analysis_(analysis) {
  int count = 1;
  for (const bool decides : analysis.flow.deciding_registers) {
    slots_.push_back(decides ? count++ : 0);
  }
  values_.resize(at(count));
}

Run Prober::run(const RunSetup& setup) {
  steps_left_ -= std::ssize(values_) / 16;
  return Runner(*this, setup).run();
}

}  // namespace smfit::ptx
