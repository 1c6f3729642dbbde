#include "tune/program_kernel.hpp"

#include <cstring>

#include <fmt/format.h>

#include "builds/profiled.hpp"
#include "model/check/checker.hpp"
#include "model/check/same_rules.hpp"
#include "model/geometry.hpp"
#include "model/input_checks.hpp"
#include "model/mapping.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

std::uint64_t word_at(const ProfiledLaunch& launch, const ptx::Field& field) {
  std::uint64_t word = 0;
  std::memcpy(&word,
              &launch.arguments->at(field.parameter).at(static_cast<std::size_t>(field.offset)),
              std::min(ptx::at(field.type.bytes()), sizeof word));
  return word;
}

/// A pointer just past a buffer is its end, unless another starts there.
const recorder::Span* buffer_holding(const Recorded& recorded, std::uint64_t address) {
  const recorder::Span* found = nullptr;
  for (const recorder::Span& buffer : recorded.buffers) {
    const std::uint64_t offset = address - buffer.address;
    found = offset < buffer.bytes || (offset == buffer.bytes && found == nullptr) ? &buffer : found;
  }
  return found;
}

std::string shape_key(const LaunchShape& shape) {
  return fmt::format("{} {} {};", text::dims(shape.block), text::dims(shape.grid),
                     shape.dynamic_shared_bytes);
}

/// All of a launch that the checker's answer rests on. Addresses differ from run to run.
std::string likeness_of(const ptx::Analysis& analysis, const Recorded& recorded) {
  const ProfiledLaunch& launch = recorded.launch();
  std::string key = fmt::format("{}{} {}", shape_key(recorded.shape()), launch.cooperative,
                                text::dims(launch.cluster.value_or(Dim3{})));
  // In the order of the fields: a struct's padding may hold stale pointers.
  std::map<std::uint64_t, std::size_t> numbers;
  for (const ptx::Field& field : analysis.program.fields) {
    const std::uint64_t word = word_at(launch, field);
    if (const recorder::Span* const buffer = buffer_holding(recorded, word)) {
      key += fmt::format(" {}+{}/{}",
                         numbers.try_emplace(buffer->address, numbers.size()).first->second,
                         word - buffer->address, buffer->bytes);
    } else if (analysis.flow.deciding_registers[ptx::at(field.reg)]) {
      key += fmt::format(" {}", word);
    }
  }
  // A parameter that is indexed is read in no field.
  if (std::ranges::any_of(analysis.program.instructions, [](const ptx::Instruction& in) {
        return in.op == ptx::Op::load && in.space == ptx::Space::parameter;
      })) {
    std::ranges::for_each(*launch.arguments,
                          [&](const auto& one) { key += text::hexadecimal(one); });
  }
  return key;
}

}  // namespace

bool ProgramKernel::is_kernel_of(const Recorded& recorded) const {
  return compiled().name == recorded.kernel.name &&
         compiled().profile->gpu_name == recorded.launch().gpu_name;
}

const KernelCode& ProgramKernel::code() {
  if (!code_) {
    try {
      code_ = source ? code_of(*source, {Input{}}) : KernelCode{nullptr, "Its code was not found"};
    } catch (const InputError& error) {
      code_ = {nullptr, error.what()};
    }
    if (source && !source->image.ptx) {
      const auto [major, minor] = source->device.architecture.compute_capability;
      code_->why_not_read = fmt::format(
          "Its binary has no PTX for this GPU. Build it with `nvcc -arch=sm_{0}{1}`, in CMake with "
          "-DCMAKE_CUDA_ARCHITECTURES={0}{1}, or for PyTorch with TORCH_CUDA_ARCH_LIST={0}.{1}+PTX",
          major, minor);
    }
  }
  return *code_;
}

const ptx::Stores& ProgramKernel::stores() {
  return stores_ ? *stores_ : stores_.emplace(find_stores(code().analysis->program));
}

std::vector<ptx::PointerArgument> ProgramKernel::pointers_of(const Recorded& recorded) {
  return recorded.launch().arguments
             ? pointer_arguments(*code().analysis, stores(), *recorded.launch().arguments)
             : std::vector<ptx::PointerArgument>();
}

std::optional<Note> ProgramKernel::obstacle_to(const Recorded& recorded) {
  if (!code().analysis) {
    return Note{NoteCode::code_not_read, Severity::info, code().why_not_read};
  }
  const std::vector<ptx::PointerArgument> pointers = pointers_of(recorded);
  const auto unknown = std::ranges::find_if(pointers, [&](const ptx::PointerArgument& pointer) {
    return buffer_holding(recorded, pointer.address) == nullptr;
  });
  const std::string why =
      !recorded.launch().arguments
          ? "Its arguments could not be read: that takes the runtime of CUDA 12.4 or later"
      : unknown != pointers.end()
          ? fmt::format(
                "Argument {} points to memory that the CUDA runtime did not allocate, so "
                "its extent is not known",
                unknown->parameter + 1)
          : why_not_restorable(stores(), pointers, [&](std::uint64_t address) {
              return buffer_holding(recorded, address)->is_on_gpu;
            });
  return why.empty() ? std::nullopt : std::optional(Note{NoteCode::not_tried, Severity::info, why});
}

Request ProgramKernel::request_at(const Recorded& recorded) {
  const Launch old = launch_of(recorded.kernel, &source->device.architecture);
  KernelSource there = *source;
  there.compiled.profile = recorded.kernel.profile;
  return checked_request(
      source->device,
      {.kernel = source->kernel,
       .dynamic_shared =
           code().analysis->program.has_dynamic_shared() ? DynamicShared{} : old.dynamic_shared,
       .cluster = old.cluster,
       .non_portable_cluster = old.non_portable_cluster,
       .cooperative = old.cooperative,
       .code = with_arguments(code(), there, {}),
       .old_launch = old});
}

std::vector<std::byte> ProgramKernel::argument_mask_of(const Recorded& recorded) {
  const ptx::Analysis& analysis = *code().analysis;
  std::vector<std::size_t> starts{0};
  for (const std::vector<std::byte>& argument : *recorded.launch().arguments) {
    starts.push_back(starts.back() + argument.size());
  }
  std::vector<std::byte> mask(starts.back());
  for (const ptx::Field& field : analysis.program.fields) {
    if (analysis.flow.deciding_registers[ptx::at(field.reg)] &&
        buffer_holding(recorded, word_at(recorded.launch(), field)) == nullptr) {
      std::fill_n(&mask.at(starts[field.parameter] + static_cast<std::size_t>(field.offset)),
                  field.type.bytes(), std::byte{0xFF});
    }
  }
  return mask;
}

SameResult ProgramKernel::check(const Recorded& recorded, const LaunchShape& shape) {
  if (obstacle_to(recorded)) {
    return SameResult::differs;
  }
  const auto [known, is_new] = checked_.try_emplace(
      shape_key(shape) + likeness_of(*code().analysis, recorded), SameResult::differs);
  if (!is_new) {
    return known->second;
  }
  try {
    const Request request = request_at(recorded);
    const Launch& old = *request.old_launch;
    Launch launch = old;
    launch.block = shape.block;
    launch.grid = shape.grid;
    launch.dynamic_shared = {shape.dynamic_shared_bytes};
    checking::Checker checker(source->device, request.kernel, request.code,
                              map_launch(request, old).guesses, std::nullopt, true);
    if (checker.judge(old).verdict != Verdict::wrong) {
      const SameResult result = checker.compare(old, launch).result;
      known->second = result == SameResult::same || checker.judge(launch).is_safe_to_run()
                          ? result
                          : SameResult::differs;
    }
  } catch (const InputError&) {
    known->second = SameResult::differs;  // it is no launch at all
  }
  return known->second;
}

bool ProgramKernel::keeps_threads(const Recorded& recorded, const Reshaping& reshaping) {
  const LaunchShape old = recorded.shape();
  const LaunchShape shape = reshaping(old);
  return reshaping.keeps_threads() && !reshaping.rounds_up(old.grid) && !reshaping.dynamic_shared &&
         !obstacle_to(recorded) && !recorded.launch().cooperative && !recorded.launch().cluster &&
         fits_within(shape.grid, source->device.architecture.max_grid) &&
         code().analysis->shape_use.is_repeatable &&
         checking::threads_agree(code().analysis->shape_use, {old.block, old.grid},
                                 {shape.block, shape.grid});
}

std::vector<ProgramKernel> kernels_of(const std::vector<Recorded>& launches,
                                      const TuneQuestion& question,
                                      const Environment& environment) {
  std::vector<ProgramKernel> kernels;
  std::map<std::string, std::vector<Recorded>> typical_by_gpu;
  for (std::vector<Recorded>& own : by_kernel(launches)) {
    typical_by_gpu[own[0].launch().gpu_name].push_back(own[0]);
    kernels.emplace_back().launches = std::move(own);
  }
  for (const auto& [gpu, typical] : typical_by_gpu) {
    for (KernelSource& source :
         kernel_on_each_gpu({.device_files = question.device_files}, as_input(typical), environment,
                            Picking::every_launch)) {
      const auto kernel = std::ranges::find_if(
          kernels, [&](const ProgramKernel& one) { return one.is_kernel_of({source.compiled}); });
      if (kernel != kernels.end()) {
        kernel->source = std::move(source);
      }
    }
  }
  return kernels;
}

}  // namespace smfit::tuning
