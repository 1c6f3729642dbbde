#include "ask/measure.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "devices/names.hpp"
#include "model/geometry.hpp"
#include "model/search/subject.hpp"
#include "support/text.hpp"

namespace smfit {

namespace {

/// What is left of a recorded buffer from where the bytes point, if they do.
std::optional<std::int64_t> recorded_bytes(const KernelCode& code,
                                           std::span<const std::byte> bytes) {
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    for (const Allocation& allocation : code.allocations) {
      if (word - allocation.address < static_cast<std::uint64_t>(allocation.bytes)) {
        return allocation.bytes - static_cast<std::int64_t>(word - allocation.address);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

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
  LoadableKernel kernel{
      image.machine_code ? image.machine_code : image.ptx, image.name, {}, request.code.analysis};
  for (const ptx::Parameter& parameter : analysis.program.parameters) {
    const std::size_t index = kernel.arguments.size();
    Argument given = request.code.arguments.empty() ? Argument() : request.code.arguments[index];
    // A recorded address means nothing in this process.
    if (const auto* recorded = std::get_if<std::vector<std::byte>>(&given)) {
      if (const std::optional<std::int64_t> size = recorded_bytes(request.code, *recorded)) {
        given = parameter.is_struct ? Argument() : Buffer{*size};
      }
    }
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
                                         "`smfit tune` times such a kernel in its own program",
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
  if (!result.request.work && !result.request.grid && !result.request.old_launch) {
    throw InputError("--measure needs --problem or --grid");
  }
  const LoadableKernel kernel = loadable_kernel(source.image, result.request);
  const Device local = measuring_gpu(source.device, gpus, environment);
  // The others' output is compared with the first's.
  std::ranges::stable_partition(candidates, &Candidate::is_old);
  std::vector<KernelVariant> variants;
  std::ranges::transform(candidates, std::back_inserter(variants), [&](const Candidate& candidate) {
    return KernelVariant{kernel.image, launch_of(result.request, candidate)};
  });
  if (!environment.measure_variants) {
    throw GpuError("no usable GPU: Environment::measure_variants is not set");
  }
  const std::vector<Measured> measured = environment.measure_variants(kernel, variants);
  Recommendation& found = result.recommendation;
  std::vector<std::string> differing;
  for (Candidate& candidate : std::exchange(candidates, {})) {
    const Measured& own = measured.at(candidates.size() + differing.size());
    candidate.time_us = own.time_us;
    own.same_output == false ? differing.push_back(text::dims(candidate.block))
                             : candidates.push_back(std::move(candidate));
  }
  if (!differing.empty()) {
    found.notes.insert(
        found.notes.begin(),
        {NoteCode::outputs_differ, Severity::warning,
         fmt::format("Left out, as the output differs from that at a block of {}: {}",
                     text::dims(candidates[0].block), text::list(differing, "and"))});
    if (!candidates[0].is_old) {
      found.depends_on_block = true;
      found.doubt = found.notes[0].message;
      std::ranges::for_each(candidates,
                            [](Candidate& candidate) { candidate.verdict = Verdict::unknown; });
    }
  } else if (!measured[0].same_output) {
    found.notes.push_back(
        {NoteCode::outputs_not_compared, Severity::warning,
         "The outputs could not be compared, so only the checker vouches for them"});
  }
  constexpr double least_gain = 1.01;
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    return *candidate.time_us / (candidate.is_old ? least_gain : 1);
  });
  for (Candidate& candidate : candidates) {
    candidate.reason =
        &candidate == candidates.data()
            ? fmt::format("the fastest of {} timed on this machine's {}", variants.size(),
                          short_name(local))
            : fmt::format("took {:.2f}x as long", *candidate.time_us / *candidates[0].time_us);
  }
}

}  // namespace smfit
