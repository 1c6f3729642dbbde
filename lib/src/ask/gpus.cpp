#include "ask/gpus.hpp"

#include <filesystem>

#include <fmt/format.h>

#include <smfit/options.hpp>

#include "ask/inputs.hpp"
#include "builds/profiled.hpp"
#include "devices/attributes.hpp"
#include "devices/names.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "support/toml.hpp"

namespace smfit {
namespace {

/// The N of "local:N".
std::optional<int> local_ordinal(const std::string& name) {
  constexpr std::string_view prefix = "local:";
  const std::string key = text::lower_case(name);
  if (key == "local") {
    return 0;
  }
  return key.starts_with(prefix) ? std::optional(int_from(0)(key.substr(prefix.size())))
                                 : std::nullopt;
}

Device detected_gpu(int ordinal, const DeviceDatabase& database, const Environment& environment) {
  if (!environment.local_gpu) {
    throw GpuError("no usable GPU: Environment::local_gpu is not set");
  }
  return environment.local_gpu(ordinal, database);
}

Device named_device(const std::string& name, const DeviceDatabase& database,
                    const Environment& environment) {
  try {
    const std::optional<int> ordinal = local_ordinal(name);
    if (!ordinal) {
      return database.get(name);
    }
    const Device detected = detected_gpu(*ordinal, database, environment);
    return with_reported_limits(record_for(detected, database), detected);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("--gpu: {}. `smfit devices` lists all, and --devices adds more", error.what()));
  } catch (const GpuError& error) {
    throw GpuError(fmt::format(
        "{}. Name a GPU instead, such as --gpu h100 or --gpu 8.6; `smfit devices` lists them",
        error.what()));
  }
}

}  // namespace

std::string Environment::read_from_disk(const std::string& path) {
  return read_file(path, max_toml_bytes);
}

std::string text_of(const Input& input, const Environment& environment) {
  if (!input.content && !environment.read_text) {
    throw InputError(input.path + ": cannot read: Environment::read_text is not set");
  }
  return input.content ? *input.content : environment.read_text(input.path);
}

DeviceDatabase database_of(const GpuOptions& gpus, const Environment& environment) {
  DeviceDatabase loaded;
  for (const Input& file : gpus.device_files) {
    naming_memory_faults(file.path,
                         [&] { loaded.load_text(text_of(file, environment), file.path); });
  }
  return loaded;
}

std::vector<NamedGpu> named_gpus(const GpuOptions& gpus, const Environment& environment) {
  const DeviceDatabase known = database_of(gpus, environment);
  std::vector<NamedGpu> found;
  for (const std::string& name :
       gpus.names.empty() ? std::vector<std::string>{"local"} : gpus.names) {
    NamedGpu gpu{named_device(name, known, environment),
                 parse_target_name(name).value_or(CodeTarget{}).suffix == TargetSuffix::specific,
                 {"--gpu", name}};
    if (gpus.sm_count) {
      gpu.device = with_sm_count(gpu.device, *gpus.sm_count);
      gpu.arguments.insert(gpu.arguments.end(), {"--sms", std::to_string(*gpus.sm_count)});
    }
    for (const Input& file : gpus.device_files) {
      gpu.arguments.insert(gpu.arguments.end(), {"--devices", file.path});
    }
    found.push_back(std::move(gpu));
  }
  return found;
}

int required_local_ordinal(const std::string& name) {
  if (const std::optional<int> ordinal = local_ordinal(name)) {
    return *ordinal;
  }
  throw InputError(
      fmt::format("this runs on a GPU of this machine: say local or local:N, not '{}'", name));
}

Device use_local_gpu(const GpuOptions& gpus, const Environment& environment) {
  return detected_gpu(gpus.names.empty() ? 0 : required_local_ordinal(gpus.names.front()),
                      database_of(gpus, environment), environment);
}

// A pipe cannot be read twice, so it is passed over.
GpuOptions or_profiled_gpu(GpuOptions gpus, const KernelOptions& options,
                           const Environment& environment) {
  if (!gpus.names.empty() || !options.from || !environment.read_kernels) {
    return gpus;
  }
  std::vector<Input> inputs = inputs_of(options);
  std::erase_if(inputs, [](const Input& input) {
    std::error_code ignored;
    return input.path.ends_with(".cu") ||
           (!input.content && (input.path == standard_input_path ||
                               (std::filesystem::exists(input.path, ignored) &&
                                !std::filesystem::is_regular_file(input.path, ignored))));
  });
  // No GPU loads such code, so binaries cost next to nothing here.
  const KernelFilter only_profiles{.targets = {{{1, 0}, TargetSuffix::family}}};
  const DeviceDatabase database = database_of(gpus, environment);
  static_cast<void>(environment.read_kernels(
      inputs, only_profiles, [&](const CompiledKernel& kernel, auto /*gpu*/) {
        if (const auto gpu = kernel.profile && gpus.names.empty()
                                 ? profiled_gpu(*kernel.profile, database)
                                 : std::nullopt) {
          gpus.names = {gpu->name};
          gpus.sm_count = gpus.sm_count ? gpus.sm_count : kernel.profile->sm_count;
        }
      }));
  return gpus;
}

}  // namespace smfit
