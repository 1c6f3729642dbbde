#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ask/form_fields.hpp"
#include "ask/kernel_picking.hpp"
#include "builds/assessment.hpp"
#include "builds/profiled.hpp"
#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "kernels/target.hpp"
#include "ptx/module.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

struct CodeFile {
  std::string name;
  std::optional<CodeTarget> target;
};

using LaunchKey = std::tuple<std::string, std::string, std::optional<double>, std::int64_t>;

/// What a launch keeps when it is paired with code.
LaunchKey launch_key(const ProfiledLaunch& launch) {
  return {text::dims(launch.block), text::dims(launch.grid), launch.time_us, launch.launches};
}

/// What the inputs hold, with the rows in the order that KernelOptions::nth counts them.
struct Contents {
  std::vector<CompiledKernel> rows;
  std::map<std::string, CodeFile> code;            ///< by kernel
  std::map<LaunchKey, std::string> profile_files;  ///< empty if there is only one input
  std::vector<InputWarning> warnings;
};

Contents contents_of(const std::vector<Input>& inputs, const Environment& environment) {
  const KernelReader& read = kernel_reader_of(environment);
  Contents contents;
  std::shared_ptr<const std::string> last_module;
  std::optional<CodeTarget> target;
  const auto add_code = [&](const KernelImage& image) {
    if (image.ptx && std::exchange(last_module, image.ptx) != image.ptx) {
      target = inspect::try_parse_target(ptx::index_module(*image.ptx).target);
    }
    if (image.ptx) {
      contents.code.try_emplace(image.name, CodeFile{image.file, target});
    }
  };
  contents.warnings =
      read(inputs, {.image_sink = add_code, .lists_ptx = true, .finds_launched_code = true},
           [&](const CompiledKernel& kernel, auto /*gpu*/) { contents.rows.push_back(kernel); });
  sort_by_time(contents.rows);
  // A launch that was paired with code bears the code's file.
  for (const Input& input : std::span(inputs).first(inputs.size() > 1 ? inputs.size() : 0)) {
    static_cast<void>(read({input}, {}, [&](const CompiledKernel& kernel, auto /*gpu*/) {
      if (kernel.profile) {
        contents.profile_files.try_emplace(launch_key(*kernel.profile), input.path);
      }
    }));
  }
  return contents;
}

void add_profiled_gpu(const ProfiledLaunch& launch, ListedChoice& choice) {
  const DeviceDatabase database;
  const std::optional<Device> gpu = profiled_gpu(launch, database);
  choice.gpu = gpu ? gpu->name : "";
  if (launch.sm_count && (!gpu || gpu->sm_count != database.get(gpu->name).sm_count)) {
    choice.stated["sms"] = std::to_string(*launch.sm_count);
  }
  for (const Device& known : database.gpus()) {
    if (!gpu && launch.sm_count && known.sm_count == launch.sm_count) {
      choice.likely_gpus.push_back(known.name);
    }
  }
}

void add_stated(const Assessment& fit, ListedChoice& choice) {
  const CompiledKernel& kernel = choice.kernel;
  OptionValues& stated = choice.stated;
  if (!kernel.resources_unknown) {
    stated["regs"] = std::to_string(kernel.registers_per_thread);
    stated["smem"] = std::to_string(kernel.static_shared_bytes);
  }
  if (choice.has_launch) {
    const Launch launch = launch_of(kernel, fit.device ? &fit.device->architecture : nullptr);
    stated.merge(values_of(launch));
    stated.merge(values_of(launch, "old-"));
    if (kernel.profile->detail < ProfileDetail::resources) {
      stated.erase("dyn-smem");
    }
    if (const std::optional<TunedLaunch>& best = kernel.profile->best) {
      choice.best = values_of(Launch{best->block, best->grid, {best->dynamic_shared_bytes}});
    }
  } else if (kernel.required_block || kernel.max_threads_per_block) {
    stated["block"] =
        text::dims(kernel.required_block.value_or(Dim3{kernel.max_threads_per_block.value_or(1)}));
  }
}

std::string finding_in(const Assessment& fit) {
  const auto note = std::ranges::find_if(fit.notes, [](const Note& one) {
    return is_worth_fixing(one) || one.code == NoteCode::spills;
  });
  return !fit.launchable() ? fit.problems[0].message : note == fit.notes.end() ? "" : note->message;
}

/// The first argument in which two launches differ. Floats and pointers are shown by their bits.
std::string differing_argument(const ProfiledLaunch& own, const ProfiledLaunch& other) {
  if (!own.arguments || !other.arguments) {
    return "";
  }
  const auto bytes = std::ranges::mismatch(*own.arguments, *other.arguments).in1;
  if (bytes == own.arguments->end() || bytes->empty() || bytes->size() > sizeof(std::uint64_t)) {
    return "";
  }
  std::uint64_t value = 0;
  std::memcpy(&value, bytes->data(), bytes->size());
  constexpr std::uint64_t least_float_bits = 1 << 29;
  return fmt::format("argument {} = {}", bytes - own.arguments->begin() + 1,
                     value < least_float_bits ? text::number(static_cast<std::int64_t>(value))
                                              : fmt::format("{:#x}", value));
}

/// `twin` is another launch of the same kernel and shape, if there is one.
std::string details_of(const CompiledKernel& kernel, const CompiledKernel* twin,
                       double total_time_us) {
  std::vector<std::string> parts;
  const std::optional<ProfiledLaunch>& launch = kernel.profile;
  if (launch && launch->time_us && total_time_us > 0) {
    parts.push_back(text::percent(*launch->time_us / total_time_us) + " of the time");
  }
  if (has_profiled_shape(kernel)) {
    parts.push_back(
        fmt::format("block {}, grid {}", text::dims(launch->block), text::dims(launch->grid)));
    parts.push_back(twin != nullptr ? differing_argument(*launch, twin->profile.value()) : "");
  }
  if (!kernel.resources_unknown) {
    parts.push_back(text::count(kernel.registers_per_thread, "register"));
  }
  if (const std::int64_t bytes =
          kernel.static_shared_bytes + (launch ? launch->dynamic_shared_bytes : 0);
      bytes > 0) {
    parts.push_back(text::bytes(bytes) + " shared");
  }
  parts.push_back(launch && launch->launches > 1 ? "run " + text::count(launch->launches, "time")
                                                 : "");
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Gives the labels, details and places that set the choices apart.
void tell_apart(std::vector<ListedChoice>& choices,
                const std::map<std::string, double>& time_us_by_file) {
  const auto shape_of = [](const CompiledKernel& kernel) {
    const ProfiledLaunch& launch = kernel.profile.value();
    return std::tuple(kernel.name, text::dims(launch.block), text::dims(launch.grid));
  };
  std::map<std::string, std::set<std::string>> names_by_label;
  std::map<std::string_view, std::set<std::string>> names_by_function;
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<const CompiledKernel*>>
      by_shape;
  std::set<std::string> repeated;
  for (const ListedChoice& choice : choices) {
    const CompiledKernel& kernel = choice.kernel;
    names_by_label[choice.label].insert(kernel.name);
    names_by_function[inspect::bare_name(kernel.demangled)].insert(kernel.name);
    if (choice.nth > 1) {
      repeated.insert(kernel.name);
    }
    if (kernel.profile) {
      by_shape[shape_of(kernel)].push_back(&kernel);
    }
  }
  for (ListedChoice& choice : choices) {
    const CompiledKernel& kernel = choice.kernel;
    if (names_by_label[choice.label].size() > 1) {
      choice.label = text::printable(inspect::kernel_label(kernel, true));
    }
    const CompiledKernel* twin = nullptr;
    if (const auto* alike = kernel.profile ? &by_shape[shape_of(kernel)] : nullptr;
        alike != nullptr && alike->size() > 1) {
      twin = alike->at(alike->front() == &kernel ? 1 : 0);
    }
    choice.details = details_of(kernel, twin, time_us_by_file.at(choice.files[0]));
    if (time_us_by_file.size() > 1) {
      choice.details +=
          (choice.details.empty() ? "in " : ", in ") + text::printable(choice.files[0]);
    }
    // A name that is not mangled is also part of its overloads' names, and an empty one of all.
    const bool is_ambiguous =
        kernel.name.empty()
            ? choices.size() > 1
            : kernel.name == kernel.demangled &&
                  names_by_function[inspect::bare_name(kernel.demangled)].size() > 1;
    if (repeated.contains(kernel.name)) {
      choice.label += fmt::format(" #{}", choice.nth.value());
    } else if (!is_ambiguous) {
      choice.nth.reset();
    }
  }
}

ListedChoice choice_of(const CompiledKernel& kernel, int nth, const Contents& contents,
                       ComputeCapability at_hand, const Assessment& fit) {
  const auto entry = contents.code.find(kernel.name);
  const CodeFile code = entry == contents.code.end() ? CodeFile{kernel.file} : entry->second;
  ListedChoice choice{.pattern = kernel.name,
                      .label = text::printable(inspect::kernel_label(kernel)),
                      .has_launch = has_profiled_shape(kernel),
                      .nth = nth,
                      .kernel = kernel};
  choice.has_code = entry != contents.code.end();
  const auto profile = kernel.profile ? contents.profile_files.find(launch_key(*kernel.profile))
                                      : contents.profile_files.end();
  choice.files = {profile == contents.profile_files.end() ? kernel.file : profile->second,
                  kernel.file, code.name};
  choice.resources_file = kernel.profile && kernel.profile->detail < ProfileDetail::resources
                              ? kernel.file
                              : choice.files[0];
  choice.files.erase(std::ranges::unique(choice.files).begin(), choice.files.end());
  if (kernel.profile) {
    add_profiled_gpu(*kernel.profile, choice);
  } else if (kernel.target ? !inspect::cubin_runs_on(*kernel.target, at_hand)
                           : code.target && !inspect::ptx_runs_on(*code.target, at_hand)) {
    choice.gpu =
        to_string(CodeTarget{(kernel.target ? kernel.target : code.target)->compute_capability});
  }
  if (!choice.gpu.empty()) {
    choice.stated["gpu"] = choice.gpu;
  }
  add_stated(fit, choice);
  choice.finding = finding_in(fit);
  choice.verdict = fit.launchable() ? std::nullopt : std::optional(Verdict::wrong);
  return choice;
}

/// A GPU gets one target's build of a kernel, so those of all targets are one choice.
std::vector<ListedChoice> choices_in(const Contents& contents, ComputeCapability at_hand) {
  const Assessor assessor({}, {}, {});
  std::vector<ListedChoice> choices;
  std::map<std::pair<std::string, std::string>, int> counts;
  std::map<std::pair<std::string, int>, std::size_t> places;
  for (const CompiledKernel& kernel : contents.rows) {
    const int nth = ++counts[{kernel.name, kernel.profile ? "" : inspect::target_label(kernel)}];
    ListedChoice choice =
        choice_of(kernel, nth, contents, at_hand, assessor.assess(kernel, std::nullopt));
    const auto [place, is_new] = places.try_emplace({kernel.name, nth}, choices.size());
    if (is_new) {
      choices.push_back(std::move(choice));
    } else if (const ListedChoice& earlier = choices[place->second];
               choice.gpu.empty() &&
               (!earlier.gpu.empty() ||
                !(kernel.target.value_or(CodeTarget{}).compute_capability <
                  earlier.kernel.target.value_or(CodeTarget{}).compute_capability))) {
      choices[place->second] = std::move(choice);
    }
  }
  return choices;
}

}  // namespace

KernelListing list_kernels(const std::vector<Input>& inputs,
                           const std::optional<Device>& gpu_at_hand,
                           const Environment& environment) {
  const Contents contents = contents_of(inputs, environment);
  KernelListing listing{
      choices_in(contents, gpu_at_hand.value_or(Device{}).architecture.compute_capability)};
  std::vector<ListedChoice>& choices = listing.choices;
  std::map<std::string, double> time_us_by_file;
  for (const ListedChoice& choice : choices) {
    time_us_by_file[choice.files[0]] +=
        choice.kernel.profile ? choice.kernel.profile->time_us.value_or(0) : 0;
  }
  tell_apart(choices, time_us_by_file);
  std::ranges::stable_sort(choices, {}, [&](const ListedChoice& choice) {
    const std::optional<ProfiledLaunch>& launch = choice.kernel.profile;
    const bool matters = !launch || (launch->time_us.value_or(0) >=
                                         least_time_share * time_us_by_file.at(choice.files[0]) &&
                                     !inspect::is_of_library(choice.kernel));
    return std::tuple(choice.verdict != Verdict::wrong, !launch,
                      choice.finding.empty() || !matters);
  });
  for (const InputWarning& warning : contents.warnings) {
    if (warning.code != InputWarningCode::no_machine_code) {
      listing.warnings.push_back(warning_line(warning));
    }
  }
  return listing;
}

std::optional<std::size_t> KernelListing::find(const std::string& pattern,
                                               std::optional<int> nth) const {
  std::vector<const ListedChoice*> matches;
  for (const ListedChoice& choice : choices) {
    if (inspect::matches(choice.kernel, pattern)) {
      matches.push_back(&choice);
    }
  }
  const auto keep_if_any = [&](const auto& is_kept) {
    if (std::ranges::any_of(matches, is_kept)) {
      std::erase_if(matches, std::not_fn(is_kept));
    }
  };
  keep_if_any([&](const ListedChoice* one) { return inspect::is_named(one->kernel, pattern); });
  keep_if_any([&](const ListedChoice* one) { return nth && one->pattern == pattern; });
  std::erase_if(matches, [&](const ListedChoice* one) {
    return (nth || one->has_launch) && one->nth.value_or(1) != nth.value_or(1);
  });
  return matches.size() == 1 ? std::optional(static_cast<std::size_t>(matches[0] - choices.data()))
                             : std::nullopt;
}

}  // namespace smfit
