#include <algorithm>
#include <utility>
#include <vector>

#include <smfit/cuda.hpp>

#include "choice_cache.hpp"
#include "model/geometry.hpp"
#include "summary/analysis.hpp"
#include "trial_arguments.hpp"
#include "trials.hpp"

namespace smfit::cuda::detail {
namespace {

/// Keeps the launch bound low enough that a block stays within the dynamic shared memory that the
/// function has opted in to, which may be less than the device allows.
void respect_opt_in(const cudaFuncAttributes& attributes, Request& request) {
  if (request.kernel.architecture_specific && attributes.maxDynamicSharedSizeBytes == 0) {
    return;  // its static shared memory has opted it in
  }
  int& bound = request.kernel.max_threads_per_block;
  const auto fits = [&](int threads) {
    return total_bytes(request.dynamic_shared, threads) <= attributes.maxDynamicSharedSizeBytes;
  };
  const auto required = static_cast<int>(volume(request.kernel.required_block));
  while (bound > std::max(required, warp_size) && !fits(bound)) {
    bound = std::max(required, (bound - 1) / warp_size * warp_size);
  }
  if (!fits(bound)) {
    throw InputError("the kernel cannot launch: it may have only " +
                     std::to_string(attributes.maxDynamicSharedSizeBytes) +
                     " bytes of dynamic shared memory. Raise "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize first");
  }
}

Argument argument_of(const GivenArgument& given) {
  const auto* first = static_cast<const std::byte*>(given.value);
  const std::vector<std::byte> bytes(first, first + given.bytes);
  // The answer is kept for other buffers.
  const bool is_buffer =
      given.is_pointer && std::ranges::count(bytes, std::byte{}) < std::ssize(bytes);
  return is_buffer ? Argument() : bytes;
}

Dim3 extents_of(const dim3& extents) {
  return {extents.x, extents.y, extents.z};
}

/// The request with all that the runtime and the program know of the kernel.
Request completed(const Call& call) {
  Request request = *call.request;
  const void* function = call.function;
  cudaFuncAttributes attributes{};
  smfit::detail::check_cuda(cudaFuncGetAttributes(&attributes, function), "cudaFuncGetAttributes");
  const Kernel given = std::exchange(request.kernel, kernel_of(function, request.kernel.barriers));
  request.kernel.cache_preference = given.cache_preference;
  request.kernel.virtual_resources = given.virtual_resources;
  if (given.max_threads_per_block > 0) {
    request.kernel.max_threads_per_block =
        std::min(given.max_threads_per_block, attributes.maxThreadsPerBlock);
  }
  respect_opt_in(attributes, request);

  request.non_portable_cluster = attributes.nonPortableClusterSizeAllowed != 0;
  if (const LaunchConfig* own = call.own) {
    const Dim3 cluster =
        request.kernel.grid_counts_clusters ? request.kernel.required_cluster : Dim3{};
    request.old_launch = {extents_of(own->block),
                          per_axis(extents_of(own->grid), cluster, std::multiplies{}),
                          {static_cast<std::int64_t>(own->dynamic_shared_bytes)}};
    request.dynamic_shared = request.old_launch->dynamic_shared;
  } else {
    request.work = request.work.value_or(Work{});
    request.work->size = call.problem;
  }
  if (!request.code.analysis) {
    const KernelCode code = cached_code(call);
    request.code.analysis = code.analysis;
    request.code.why_not_read = code.why_not_read;
  }
  if (call.argument_count > 0) {
    request.code.arguments.clear();
    std::transform(call.arguments, call.arguments + call.argument_count,
                   std::back_inserter(request.code.arguments), argument_of);
  }
  if (call.own != nullptr && request.code.analysis &&
      request.code.analysis->program.has_dynamic_shared()) {
    request.dynamic_shared = {};  // the code sizes it for each block
  }
  return request;
}

/// Of those that are to be timed, the first is the caller's own, if there is one.
std::vector<LaunchConfig> candidate_configs(const Call& call, Request request, Method method) {
  const bool are_timed = method == Method::timed;
  request.max_candidates = are_timed ? max_tuning_candidates : 1;
  request.diverse = are_timed;
  Recommendation found = recommend(current_device(), request);
  if (found.candidates.empty()) {
    const Problem& problem = found.problems.front();
    throw InputError("the kernel cannot launch: " + problem.message +
                     (found.faults.empty() ? "" : ": " + found.faults[0].message) + ". " +
                     problem.fix);
  }
  std::erase_if(found.notes, [](const Note& note) {
    return note.severity != Severity::warning && note.code != NoteCode::code_not_read;
  });
  for (const Fault& fault : found.faults) {
    found.notes.insert(found.notes.begin(),
                       {NoteCode::block_shape_unchecked, Severity::warning, fault.message});
  }
  std::ranges::stable_partition(found.candidates,
                                [&](const Candidate& one) { return one.is_old && are_timed; });
  cudaFuncAttributes attributes{};
  smfit::detail::check_cuda(cudaFuncGetAttributes(&attributes, call.function),
                            "cudaFuncGetAttributes");
  // The code may have sized shared memory past what the function has opted in to.
  const auto is_too_large = [&](const Candidate& one) {
    return one.dynamic_shared_bytes > attributes.maxDynamicSharedSizeBytes && !one.is_old;
  };
  if (!std::ranges::all_of(found.candidates, is_too_large)) {
    std::erase_if(found.candidates, is_too_large);
  }
  // Where the block may change the result, the clock must not choose it.
  found.candidates.resize(found.doubt.empty() ? found.candidates.size() : 1);
  std::vector<LaunchConfig> configs;
  configs.reserve(found.candidates.size());
  for (const Candidate& candidate : found.candidates) {
    configs.push_back(
        {to_dim3(grid_argument(request.kernel, candidate.grid.value())), to_dim3(candidate.block),
         static_cast<std::size_t>(candidate.dynamic_shared_bytes), candidate.verdict, found.notes});
  }
  return configs;
}

void check_ready_to_time(cudaStream_t stream) {
  if (const cudaError_t earlier = cudaPeekAtLastError(); earlier != cudaSuccess) {
    throw GpuError(std::string("tune did not start: an earlier CUDA call had failed with ") +
                   cudaGetErrorName(earlier) + ". Handle that, and clear it with cudaGetLastError");
  }
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (capture != cudaStreamCaptureStatusNone || status == cudaErrorStreamCaptureImplicit) {
    static_cast<void>(cudaGetLastError());
    throw InputError(
        "tune cannot time launches during a stream capture; call it before the capture begins, or "
        "use configure");
  }
}

}  // namespace

LaunchConfig configure(const Call& call) {
  std::optional<LaunchConfig> config = cached_choice(call, Method::modelled);
  if (!config) {
    config = candidate_configs(call, completed(call), Method::modelled).front();
    cache_choice(call, Method::modelled, *config);
  }
  return *std::move(config);
}

std::vector<TimedLaunch> time_candidates(const Call& call, const LaunchKernel& launch,
                                         cudaStream_t stream) {
  check_ready_to_time(stream);
  const Request request = completed(call);
  const std::vector<LaunchConfig> configs = candidate_configs(call, request, Method::timed);
  const auto untried = [&](std::string_view why) {
    TimedLaunch kept{configs[0]};
    kept.config.notes.push_back(
        {NoteCode::outputs_not_compared, Severity::warning, std::string(why)});
    return std::vector{kept};
  };
  if (configs.size() == 1 && !launch) {
    return {{configs[0]}};
  }
  TrialArguments arguments(call, request.code, !launch);
  if (!arguments.obstacle().empty()) {
    return untried(arguments.obstacle());
  }
  std::vector<Contender> contenders;
  contenders.reserve(configs.size());
  for (const LaunchConfig& config : configs) {
    contenders.push_back({[&] {
      launch ? launch(config)
             : static_cast<void>(cudaLaunchKernel(call.function, config.grid, config.block,
                                                  arguments.values(), config.dynamic_shared_bytes,
                                                  stream));
      return cudaGetLastError();
    }});
  }
  const Trials trials =
      run_trials(arguments.regions(), contenders,
                 {.stream = stream, .may_repeat = call.argument_count == 0 && launch});
  if (!trials.results[0].has_run) {
    return untried(why_not_compared(trials.comparing));
  }
  std::vector<TimedLaunch> timings;
  for (std::size_t index = 0; index < configs.size(); ++index) {
    const TrialResult& result = trials.results[index];
    // The caller's own launch gives way only to one that is clearly faster.
    const bool is_tie =
        call.own != nullptr && index > 0 && result.high_us >= trials.results[0].low_us;
    if (result.has_run && result.same_output != false && !is_tie) {
      timings.push_back({configs[index], result.time_us});
    }
  }
  std::ranges::stable_sort(timings, {}, &TimedLaunch::time_us);
  return timings;
}

LaunchConfig tune(const Call& call, const LaunchKernel& launch, cudaStream_t stream) {
  // Without the code it is not known which arguments matter.
  std::optional<LaunchConfig> config =
      call.find_code != nullptr ? cached_choice(call, Method::timed) : std::nullopt;
  if (!config) {
    config = time_candidates(call, launch, stream).front().config;
    cache_choice(call, Method::timed, *config);
  }
  return *std::move(config);
}

}  // namespace smfit::cuda::detail
