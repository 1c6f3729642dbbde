#include "retrial.hpp"

#include <csignal>
#include <cstring>
#include <ctime>
#include <list>

#include <unistd.h>

#include <smfit/cuda/check.hpp>

#include "interpose.hpp"
#include "rebuilt.hpp"
#include "trials.hpp"

namespace smfit::recorder {
namespace {

using detail::check_cuda;

/// Kills the process unless it is wound up in time. Nothing less stops a kernel.
class Watchdog {
 public:
  explicit Watchdog(double limit_s) : limit_{{}, {static_cast<std::time_t>(limit_s) + 1, 0}} {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
      throw GpuError("no timer could be made");
    }
    wind();
  }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { static_cast<void>(timer_delete(timer_)); }

  void wind() const { static_cast<void>(timer_settime(timer_, 0, &limit_, nullptr)); }

 private:
  itimerspec limit_;
  timer_t timer_{};
};

/// All that a stray launch could reach on this GPU. The host's threads may be writing managed
/// memory, so of that, only what the launch is given.
std::vector<cuda::Region> regions_of(const std::vector<Variable>& variables, const Entry& entry) {
  const std::span<const Span> given = (*board())[entry.row->buffers];
  std::map<std::byte*, std::size_t> sizes;
  for (const Block& block : lasting<MemoryMap>().blocks()) {
    if (block.place == Place::managed
            ? std::ranges::count(given, block.address(), &Span::address) > 0
            : block.place == Place::device && block.gpu == entry.gpu) {
      sizes[block.start] = block.bytes;
    }
  }
  for (const Variable& variable : variables) {
    variable.is_constant ? static_cast<void>(sizes.erase(variable.address()))
                         : static_cast<void>(sizes[variable.address()] = variable.bytes);
  }
  std::vector<cuda::Region> regions;
  regions.reserve(sizes.size());
  for (const auto& [start, bytes] : sizes) {
    regions.push_back({start, bytes});
  }
  return regions;
}

/// Returns false if the kernel writes a variable that nvcc did not register, as a static one in a
/// function.
bool add_types(const Trial& trial, const std::vector<Variable>& variables, const Entry& entry,
               std::span<cuda::Region> regions) {
  for (const Target& target : (*board())[trial.targets]) {
    std::uint64_t address = 0;
    if (target.variable.count == 0) {
      std::memcpy(&address, &entry.arguments.at(target.argument_offset), sizeof address);
    } else if (const auto variable =
                   std::ranges::find(variables, board()->text(target.variable), &Variable::name);
               variable != variables.end()) {
      address = reinterpret_cast<std::uintptr_t>(variable->address());
    } else {
      return false;
    }
    add_pointer(regions, address, (*board())[target.stores]);
  }
  return true;
}

TrialState try_entrants(Trial& trial, const LaunchCall& call, const Entry& entry) {
  const Watchdog watchdog(trial.limit_s);
  const std::lock_guard alone(gpu_turns());
  check_cuda(cudaDeviceSynchronize(), "the program's earlier work");
  const std::span<Entrant> entrants = (*board())[trial.entrants];
  const std::vector<Variable> variables = variables_of(entrants.front().build);
  std::vector<cuda::Region> regions = regions_of(variables, entry);
  if (!add_types(trial, variables, entry, regions)) {
    return TrialState::writes_hidden_variable;
  }
  std::list<Rebuilt> builds;
  std::vector<cuda::Contender> contenders;
  for (const Entrant& entrant : entrants) {
    if (entrant.is_withdrawn || entrant.build.cubin.count == 0) {
      contenders.push_back({[&] {
        return call.launch(entrant.is_withdrawn ? nullptr : entry.function, entrant.shape);
      }});
    } else {
      const Rebuilt& build = builds.emplace_back(entrant.build, entry.function);
      contenders.push_back(
          {[&] { return call.launch(build.function(), entrant.shape); },
           [&] { check_cuda(build.take_variables(call.config.stream), "a copy"); },
           [&] { check_cuda(build.return_variables(call.config.stream), "a copy"); }});
    }
  }
  const auto on_turn = [&](std::size_t index) {
    trial.turn = index;
    watchdog.wind();
  };
  const cuda::Trials trials =
      cuda::run_trials(regions, contenders, {call.config.stream, trial.tolerance, false, on_turn});
  trial.comparing = trials.comparing;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    entrants[index].result = trials.results[index];
  }
  return TrialState::done;
}

bool awaits(const Trial& trial, const LaunchCall& call, const Entry& entry) {
  Board& shared = *board();
  const std::span<const std::byte> mask = shared[trial.argument_mask];
  const std::span<const std::byte> wanted = shared[trial.arguments];
  if (trial.state != TrialState::waiting || shared[trial.entrants].front().shape != call.shape() ||
      mask.size() != entry.arguments.size() ||
      shared.text(shared[trial.entrants].front().build.kernel) != entry.kernel ||
      shared.text(trial.gpu) != shared.text(entry.row->gpu)) {
    return false;
  }
  for (std::size_t index = 0; index < mask.size(); ++index) {
    if (((static_cast<std::byte>(entry.arguments[index]) ^ wanted[index]) & mask[index]) !=
        std::byte{}) {
      return false;
    }
  }
  return true;
}

}  // namespace

Trial* claim_trial(const LaunchCall& call, const Entry& entry) {
  if (entry.row == nullptr || entry.is_captured) {
    return nullptr;
  }
  for (Trial& trial : (*board())[board()->trials]) {
    TrialState waiting = TrialState::waiting;
    if (awaits(trial, call, entry) && --trial.launches_to_pass < 0 &&
        trial.state.compare_exchange_strong(waiting, TrialState::running)) {
      trial.process = getpid();
      return &trial;
    }
  }
  return nullptr;
}

void run_trial(Trial& trial, const LaunchCall& call, const Entry& entry) {
  try {
    trial.state = try_entrants(trial, call, entry);
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(trial.error.data(), trial.error.size() - 1);
    trial.state = TrialState::faulted;
    kill(getpid(), SIGKILL);  // it must not go on with memory that is not its own doing
  }
}

}  // namespace smfit::recorder
