#include "ask/measure.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "model/geometry.hpp"
#include "model/search/subject.hpp"
#include "support/text.hpp"

namespace smfit {

LoadableKernel loadable_kernel(const KernelImage& image, const Request& request) {
  if (!request.code.analysis) {
    throw InputError(
        "--measure learns the kernel's parameters from its PTX, which --from must have. " +
        request.code.why_not_read);
  }
  const ptx::Analysis& analysis = *request.code.analysis;
  const Mapping mapping = map_problem(request);
  const std::vector<std::int64_t> reach_bytes =
      timing::Profiler(request.code, mapping).buffer_sizes(request.grid);
  LoadableKernel kernel{image.machine_code ? image.machine_code : image.ptx, image.name};
  for (const ptx::Parameter& parameter : analysis.program.parameters) {
    const std::size_t index = kernel.arguments.size();
    const Argument given =
        request.code.arguments.empty() ? Argument() : request.code.arguments[index];
    const auto field = std::ranges::find(analysis.program.fields, index, &ptx::Field::parameter);
    const auto field_index = static_cast<std::size_t>(field - analysis.program.fields.begin());
    std::vector<std::byte> bytes = argument_bytes(analysis, index, given);
    if (field == analysis.program.fields.end() || !bytes.empty()) {
      bytes.resize(ptx::at(parameter.bytes));  // zeros, for one that is never read
      kernel.arguments.emplace_back(std::move(bytes));
    } else if (const ptx::FieldUse& use = analysis.indexing.fields[field_index];
               const auto* buffer = std::get_if<Buffer>(&given)) {
      kernel.arguments.emplace_back(Buffer{buffer->bytes, use.holds_indices});
    } else if (mapping.guesses[field_index].is_pointer && parameter.bytes == 8 &&
               !parameter.is_struct) {
      kernel.arguments.emplace_back(Buffer{reach_bytes[field_index], use.holds_indices});
    } else {
      throw InputError(parameter.is_struct
                           ? fmt::format("--measure cannot fill argument {}, a struct; "
                                         "smfit::cuda::tune times such a kernel in its own program",
                                         index + 1)
                           : fmt::format("--measure needs the value of argument {} of {}; give all "
                                         "with --args, such as _,_,4000",
                                         index + 1, analysis.program.parameters.size()));
    }
  }
  return kernel;
}

Launch launch_of(const Request& request, const Candidate& candidate) {
  return {candidate.block,
          grid_argument(request.kernel, candidate.grid.value()),
          {candidate.dynamic_shared_bytes},
          request.cluster,
          request.cooperative,
          request.non_portable_cluster};
}

Device measuring_gpu(const Device& device, const GpuOptions& gpus, const Environment& environment) {
  const bool names_local =
      !gpus.names.empty() && text::lower_case(gpus.names[0]).starts_with("local");
  Device local = use_local_gpu(
      {names_local ? gpus.names : std::vector<std::string>(), {}, gpus.device_files}, environment);
  if (local.architecture.compute_capability != device.architecture.compute_capability) {
    throw InputError(fmt::format(
        "--measure runs on this machine's {}, which is not like the GPU named; leave out --gpu",
        title_of(local)));
  }
  return local;
}

void measure_candidates(const KernelSource& source, const GpuOptions& gpus,
                        const Environment& environment, RecommendResult& result) {
  std::vector<Candidate>& candidates = result.recommendation.candidates;
  if (candidates.empty()) {
    return;
  }
  if (!result.request.work && !result.request.grid) {
    throw InputError("--measure needs --problem or --grid");
  }
  const LoadableKernel kernel = loadable_kernel(source.image, result.request);
  const Device local = measuring_gpu(source.device, gpus, environment);
  if (!environment.time_launches_us) {
    throw GpuError("no usable GPU: Environment::time_launches_us is not set");
  }
  std::vector<Launch> launches(candidates.size());
  std::ranges::transform(candidates, launches.begin(), [&](const Candidate& candidate) {
    return launch_of(result.request, candidate);
  });
  const std::vector<double> times_us = environment.time_launches_us(kernel, launches);
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    candidates[index].time_us = times_us.at(index);
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::time_us);
  for (Candidate& candidate : candidates) {
    candidate.reason =
        &candidate == candidates.data()
            ? fmt::format("the fastest of {} timed on this machine's {}", candidates.size(),
                          short_name(local))
            : fmt::format("took {:.2f}x as long", *candidate.time_us / *candidates[0].time_us);
  }
}

}  // namespace smfit
