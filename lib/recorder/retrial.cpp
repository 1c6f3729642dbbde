#include "retrial.hpp"

#include <csignal>
#include <ctime>
#include <list>

#include <unistd.h>

#include <smfit/cuda/check.hpp>

#include "interpose.hpp"
#include "memory_map.hpp"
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

bool is_named(const Trial& trial, const Variable& variable) {
  return std::ranges::any_of((*board())[trial.variables], [&](const Slice<char>& name) {
    return board()->text(name) == variable.name;
  });
}

/// Asking for a variable loads its module, and a framework has thousands.
std::vector<Variable> variables_for(const Trial& trial) {
  constexpr std::size_t few = 64;
  std::vector<Variable> variables = lasting<MemoryMap>().variables();
  const bool are_few = variables.size() <= few;
  std::erase_if(variables, [&](const Variable& one) {
    return (!are_few && !is_named(trial, one)) || one.address() == nullptr;
  });
  return variables;
}

std::vector<cuda::Region> regions_of(const std::vector<Variable>& variables, int gpu) {
  std::map<std::byte*, std::size_t> sizes;
  for (const Block& block : lasting<MemoryMap>().blocks_on(gpu)) {
    sizes[block.start] = block.bytes;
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

/// Another build of the kernel, which has variables of its own.
class Rebuilt {
 public:
  Rebuilt(const Trial& trial, const Entrant& entrant, const std::vector<Variable>& variables,
          cudaStream_t stream)
      : library_(std::string(board()->text(entrant.cubin))), stream_(stream) {
    function = library_.status() == cudaSuccess
                   ? library_.kernel(std::string(board()->text(trial.kernel)))
                   : nullptr;
    for (const Variable& variable :
         std::span(variables).first(function != nullptr ? variables.size() : 0)) {
      if (void* const own =
              is_named(trial, variable) ? library_.variable(variable.name) : nullptr) {
        twins_.emplace_back(&variable, own);
      }
    }
    if (constexpr std::uint64_t usual_bytes = 48 << 10;
        function != nullptr && entrant.shape.dynamic_shared_bytes > usual_bytes / 2) {
      cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           static_cast<int>(entrant.shape.dynamic_shared_bytes));
    }
    static_cast<void>(cudaGetLastError());
  }

  void take_variables() const {
    for (const auto& [variable, own] : twins_) {
      check_cuda(
          cudaMemcpyAsync(own, variable->address(), variable->bytes, cudaMemcpyDefault, stream_),
          "cudaMemcpyAsync");
    }
  }

  void return_variables() const {
    for (const auto& [variable, own] : twins_) {
      check_cuda(variable->is_constant ? cudaSuccess
                                       : cudaMemcpyAsync(variable->address(), own, variable->bytes,
                                                         cudaMemcpyDefault, stream_),
                 "cudaMemcpyAsync");
    }
  }

  const void* function = nullptr;

 private:
  cuda::Library library_;
  cudaStream_t stream_;
  std::vector<std::pair<const Variable*, void*>> twins_;
};

cudaError_t launch_as(const Entrant& entrant, const void* function, const LaunchCall& call) {
  const auto& [block, grid, shared_bytes] = entrant.shape;
  cudaLaunchConfig_t config = call.config;
  config.blockDim = {block[0], block[1], block[2]};
  config.gridDim = {grid[0], grid[1], grid[2]};
  config.dynamicSmemBytes = shared_bytes;
  return function == nullptr || entrant.is_withdrawn
             ? cudaErrorInvalidDeviceFunction
             : cudaLaunchKernelExC(&config, function, call.arguments);
}

void try_entrants(Trial& trial, const LaunchCall& call, int gpu) {
  const Watchdog watchdog(trial.limit_s);
  const std::lock_guard alone(gpu_turns());
  check_cuda(cudaDeviceSynchronize(), "the program's earlier work");
  const std::vector<Variable> variables = variables_for(trial);
  const std::span<Entrant> entrants = (*board())[trial.entrants];
  std::list<Rebuilt> builds;
  std::vector<cuda::Contender> contenders;
  for (const Entrant& entrant : entrants) {
    if (entrant.cubin.count == 0 || !cuda::can_load_libraries()) {
      contenders.push_back({[&] {
        return launch_as(entrant, entrant.cubin.count == 0 ? call.function : nullptr, call);
      }});
    } else {
      const Rebuilt& build = builds.emplace_back(trial, entrant, variables, call.config.stream);
      contenders.push_back({[&] { return launch_as(entrant, build.function, call); },
                            [&] { build.take_variables(); }, [&] { build.return_variables(); }});
    }
  }
  const auto on_turn = [&](std::size_t index) {
    trial.turn = index;
    watchdog.wind();
  };
  const cuda::Trials trials =
      cuda::run_trials(regions_of(variables, gpu), contenders,
                       {call.config.stream, trial.tolerance, false, on_turn});
  trial.comparing = trials.comparing;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    entrants[index].result = trials.results[index];
  }
}

bool awaits(const Trial& trial, const LaunchCall& call, const Entry& entry) {
  Board& shared = *board();
  const std::span<const std::byte> mask = shared[trial.argument_mask];
  const std::span<const std::byte> wanted = shared[trial.arguments];
  if (trial.state != TrialState::waiting || shared[trial.entrants].front().shape != call.shape() ||
      mask.size() != entry.arguments.size() ||
      shared.text(trial.kernel) != shared.text(entry.row->kernel) ||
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
  if (entry.row == nullptr || entry.row->is_captured || entry.row->uses_host_memory) {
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

void run_trial(Trial& trial, const LaunchCall& call, int gpu) {
  try {
    try_entrants(trial, call, gpu);
    trial.state = TrialState::done;
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(trial.error.data(), trial.error.size() - 1);
    trial.state = TrialState::faulted;
    kill(getpid(), SIGKILL);  // it must not go on with memory that is not its own doing
  }
}

}  // namespace smfit::recorder
