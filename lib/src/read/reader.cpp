// Tells what each file is, and hands it to its parser.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include <smfit/inspect.hpp>

#include "read/binary.hpp"
#include "read/foreign.hpp"
#include "read/images.hpp"
#include "read/input_file.hpp"
#include "read/json_input.hpp"
#include "read/limits.hpp"
#include "read/log.hpp"
#include "read/magic.hpp"
#include "read/merge.hpp"
#include "read/paths.hpp"
#include "read/profiles/kept_profiles.hpp"
#include "read/profiles/profiles.hpp"
#include "read/profiles/recording.hpp"
#include "read/triton.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view thin_archive_magic = "!<thin>\n";

/// The start of a text, as far as is needed to tell its format.
std::string opening_of(std::string_view data) {
  const std::string plain = text::plain_ascii(data.substr(0, 4096));
  return plain.substr(std::min(plain.find_first_not_of(" \n"), plain.size()));
}

bool is_json_object(std::string_view opening) {
  const std::size_t next = opening.find_first_not_of(" \n", 1);
  return opening.starts_with('{') && (next == std::string_view::npos || opening[next] == '"');
}

bool is_ptx(std::string_view opening) {
  return text::contains(opening, ".version ") && text::contains(opening, "\n.target ");
}

/// Extensions that promise device code, so that such a file is never passed over as foreign.
bool promises_device_code(const fs::path& path) {
  return path.extension() == ".cubin" || path.extension() == ".fatbin";
}

/// Whether a row of the file could belong with one of another. A pipe cannot be looked at twice.
bool may_merge(const Input& input, bool named) {
  std::error_code ignored;
  if (input.content || !fs::is_regular_file(input.path, ignored)) {
    return true;
  }
  const InputFile file(input.path, nullptr);
  const std::string_view data = file.data();
  if (is_binary(data) || named || file.rest_of_profile() != nullptr) {
    return !is_binary(data);
  }
  const std::string plain = text::plain_ascii(data.substr(0, max_text_bytes));
  return names_a_compiler(plain) || names_a_profiler(plain) || is_recording(plain);
}

class PathReader {
 public:
  PathReader(const KernelFilter& filter, const KernelSink& sink, std::istream* piped,
             KeptProfiles& kept)
      : filter_(filter), sink_(sink), piped_(piped), kept_(kept) {}

  void read(const std::vector<Input>& inputs) {
    std::vector<std::vector<std::string>> files_within;
    for (const Input& input : inputs) {
      naming_memory_faults(input.path, [&] {
        const auto& files = files_within.emplace_back(
            is_directory(input) ? files_under(input.path) : std::vector<std::string>());
        holds_rows_ =
            holds_rows_ ||
            (is_directory(input)
                 ? std::ranges::any_of(files, [](auto& one) { return may_merge({one}, false); })
                 : inputs.size() > 1 && may_merge(input, true));
      });
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      naming_memory_faults(inputs[index].path,
                           [&] { read_named(inputs[index], files_within[index]); });
    }
    const std::size_t given_count = rows_.size();
    if (filter_.finds_launched_code) {
      read_recorded_modules();
    }
    const bool has_read_modules = rows_.size() > given_count;
    merge_rows(rows_, filter_.finds_launched_code);
    if (has_read_modules) {
      std::erase_if(rows_, [](const KernelRow& row) { return !row.kernel.profile; });
    }
    for (const KernelRow& row : rows_) {
      sink_(row.kernel, row.gpu_index);
    }
  }

  std::vector<InputWarning> warnings;

 private:
  void read_named(const Input& input, const std::vector<std::string>& files_within) {
    in_memory_ = input.content ? &input : nullptr;
    if (in_memory_ != nullptr) {
      std::istringstream nothing;
      read_content(input.path, *input.content, true,
                   is_torch_trace(*input.content) ? &nothing : nullptr);
    } else if (!is_directory(input)) {
      read_file_at(input.path, true);
    } else if (std::ranges::count_if(files_within, [&](const std::string& path) {
                 return read_file_at(path, false);
               }) == 0) {
      throw InputError(fmt::format(
          "{}: the directory has no CUDA binary, log, profile or Triton cache entry", input.path));
    }
  }

  /// Of each binary that a recording names, only the kernels that it launched.
  void read_recorded_modules() {
    std::map<std::string, std::set<std::string>> launched;
    for (const KernelRow& row : rows_) {
      if (!row.kernel.profile) {
        return;
      }
      if (const std::string& module = row.kernel.profile->module; !module.empty()) {
        launched[module].insert(row.kernel.name);
      }
    }
    for (const auto& [module, names] : launched) {
      KernelFilter only_launched = filter_;
      only_launched.patterns.assign(names.begin(), names.end());
      try {
        if (std::error_code ignored; !fs::is_regular_file(module, ignored)) {
          throw InputError("there is no such file");
        }
        read_modules_of(module, InputFile(module).data(), only_launched, true);
      } catch (const InputError& error) {
        warn(module, InputWarningCode::skipped_file,
             fmt::format("the recording's kernels come from it, but {}. Name the program, or its "
                         "source, with another --from",
                         error.what()));
      }
    }
  }

  KernelSink row_sink(InputKind origin) {
    return [this, origin](const CompiledKernel& kernel, std::optional<std::size_t> gpu) {
      holds_rows_ ? rows_.push_back({kernel, gpu, origin}) : sink_(kernel, gpu);
    };
  }

  /// Returns whether the file is an input. If it was `named` outright, it has to be.
  bool read_file_at(const std::string& path, bool named) {
    // libfoo.so and libfoo.so.1 are one library.
    std::error_code no_such_file;
    const fs::path identity = fs::canonical(path, no_such_file);
    if (!no_such_file && inputs_read_.contains(identity)) {
      return true;
    }
    const InputFile file(path, piped_);
    const bool is_input = read_content(path, file.data(), named, file.rest_of_profile());
    if (is_input) {
      inputs_read_.insert(identity);
    }
    return is_input;
  }

  bool read_content(const std::string& path, std::string_view data, bool named,
                    std::istream* rest_of_profile) {
    return located(display_name(path), [&] {
      if (rest_of_profile != nullptr) {
        return read_streamed(path, data, *rest_of_profile, named);
      }
      if (const std::optional<std::string> cubin = cupy_cached_cubin(data)) {
        return read_binary(path, *cubin, named);
      }
      return is_binary(data) ? read_binary(path, data, named) : read_text(path, data, named);
    });
  }

  bool read_streamed(const std::string& path, std::string_view start, std::istream& rest,
                     bool named) {
    const auto parse = [&] {
      return is_torch_trace(start) ? Profile{parse_torch_trace(start, rest, filter_.heartbeat)}
                                   : parse_nsight_report(start, rest, filter_.heartbeat);
    };
    Profile profile;
    const bool is_profile = read_profile(path, named, [&] {
      profile = in_memory_ != nullptr ? parse() : kept_.get(path, parse);
      return std::move(profile.launches);
    });
    if (auto log = parse_log(profile.compiler_lines, LogEvidence::tool_heading)) {
      read_listing(path, std::move(*log), InputKind::log);
      return true;
    }
    if (!is_profile && named) {
      throw InputError("the profile has no kernel launches");
    }
    return is_profile;
  }

  /// A profile that failed must not stop the directory that it lies in.
  template <class Parse>
  bool read_profile(const std::string& path, bool named, const Parse& parse) {
    std::optional<Listing> profile;
    try {
      profile = parse();
    } catch (const InputError& error) {
      return pass_over(path, named, error.what());
    }
    const bool is_profile = profile.has_value();
    if (is_profile) {
      holds_rows_ = true;  // a job's log can hold the compiler's lines too
      read_listing(path, *std::move(profile));
    }
    return is_profile;
  }

  [[nodiscard]] std::optional<TritonMetadata> triton_metadata_of(const std::string& path) const {
    if (in_memory_ == nullptr) {
      return triton_metadata_beside(path);
    }
    const std::optional<std::string>& given = in_memory_->triton_metadata;
    return given ? std::optional(parse_triton_metadata(*given)) : std::nullopt;
  }

  bool read_binary(const std::string& path, std::string_view data, bool named) {
    if constexpr (has_binary_libraries) {
      if (const auto metadata = is_cubin(data) ? triton_metadata_of(path) : std::nullopt) {
        read_listing(path, triton_listing(data, *metadata));
        return true;
      }
    }
    return read_modules_of(path, data, filter_, named);
  }

  bool read_modules_of(const std::string& path, std::string_view data, const KernelFilter& filter,
                       bool named) {
    if constexpr (!has_binary_libraries) {
      throw InputError(
          "binaries are not read here. Give the output of `cuobjdump -res-usage FILE`, a log of "
          "`nvcc -Xptxas -v`, or the PTX of `nvcc -ptx`");
    }
    const std::vector<Module> modules = find_modules(data);
    if (modules.empty() && named) {
      throw InputError("it holds no CUDA device code");
    }
    const std::string file = display_name(path);
    ImageFinder images(filter, file, data, in_memory_ != nullptr ? in_memory_->ptx : std::nullopt);
    const KernelSink pass_row = row_sink(InputKind::binary);
    const auto pass_on = [&](const Module& module, std::vector<CompiledKernel>& kernels,
                             const LoadingGpus& loaders) {
      images.add_compiled(module, kernels, loaders);
      for (CompiledKernel& kernel : kernels) {
        kernel.file = file;
        for (const std::optional<std::size_t> gpu : loaders) {
          pass_row(kernel, gpu);
        }
      }
    };
    warn(path, read_modules(modules, filter, pass_on));
    for (const Module& module : modules) {
      images.add_uncompiled(module, row_sink(InputKind::other));
    }
    return !modules.empty();
  }

  void read_ptx(const std::string& path, std::string_view data) {
    if (const auto fatbin =
            filter_.assemble_ptx ? filter_.assemble_ptx(ptx_text(data)) : std::nullopt) {
      read_modules_of(path, *fatbin, filter_, true);
    } else {
      ImageFinder(filter_, display_name(path), data).add_ptx_file(row_sink(InputKind::other));
      warn(path, InputWarningCode::no_machine_code,
           "PTX has no register counts; compile it with ptxas -arch=sm_XY and inspect the cubin");
    }
  }

  bool read_text(const std::string& path, std::string_view data, bool named) {
    if (promises_device_code(path)) {
      throw InputError("damaged: it does not start like a cubin or fat binary");
    }
    if (data.starts_with(thin_archive_magic)) {
      return pass_over(path, named, "a thin archive only lists its objects; name those instead");
    }
    if (data.size() > max_text_bytes) {
      return pass_over(path, named,
                       fmt::format("it is no CUDA binary, and as a log it is above the limit of "
                                   "{} MiB",
                                   max_text_bytes / mebibyte));
    }
    if (const auto remedy = named ? foreign_file_remedy(path, data) : std::nullopt) {
      throw InputError(*remedy);
    }
    const std::string opening = opening_of(data);
    if (is_json_object(opening) && is_recording(data)) {
      return read_profile(path, named, [&] { return std::optional(parse_recording(data)); });
    }
    if (is_json_object(opening)) {
      return named ? read_json(path, data) : pass_over_json(path);
    }
    const bool is_profile = read_profile(path, named, [&] {
      std::istringstream nothing;
      return names_a_profiler(text::plain_ascii(data))
                 ? parse_nsight_report(data, nothing, filter_.heartbeat).launches
                 : std::nullopt;
    });
    if (auto log = parse_log(
            data, named && !is_profile ? LogEvidence::any_figures : LogEvidence::tool_heading)) {
      read_listing(path, std::move(*log), InputKind::log);
      return true;
    }
    // In a directory, such a dump would repeat its binary's kernels.
    if (auto usage = named ? parse_resource_usage(data) : std::nullopt) {
      read_listing(path, std::move(*usage), InputKind::log);
      return true;
    }
    if (is_profile) {
      return true;
    }
    if (named && is_ptx(opening)) {
      read_ptx(path, data);
      return true;
    }
    if (named && (text::contains(data, "stats report") || text::contains(data, "Total Time"))) {
      throw InputError(
          "none of these reports of Nsight Systems lists kernels. `nsys stats --report "
          "cuda_gpu_trace FILE.nsys-rep` does");
    }
    if (named) {
      throw InputError(
          data.empty()
              ? "it is empty. nvcc prints -Xptxas -v on stderr: add 2>&1"
              : "it is neither a CUDA binary, a Triton cache entry, saved JSON, a profile, "
                "nor a log with the lines of nvcc -Xptxas -v");
    }
    if (fs::path(path).extension() == ".o" || fs::path(path).extension() == ".a") {
      warn(path, InputWarningCode::skipped_file, "it is damaged, or neither ELF nor an archive");
    }
    return false;
  }

  /// In a directory, a cubin brings its own metadata, and saved output would repeat kernels.
  bool pass_over_json(const std::string& path) {
    std::error_code ignored;
    if (is_triton_metadata(path) &&
        !fs::exists(fs::path(path).replace_extension(".cubin"), ignored)) {
      warn(path, InputWarningCode::skipped_file, "this Triton entry has no cubin");
    }
    return false;
  }

  bool read_json(const std::string& path, std::string_view data) {
    JsonInput input = parse_json_input(data);
    if (auto* saved = std::get_if<Listing>(&input)) {
      read_listing(path, std::move(*saved));
    } else if (std::holds_alternative<TritonMetadata>(input)) {
      if (in_memory_ != nullptr) {
        throw InputError("Triton's metadata needs the cubin beside it; give the entry's path");
      }
      read_file_at(fs::path(path).replace_extension(".cubin").string(), true);
    } else {
      warn(path, InputWarningCode::skipped_file, "Triton's index has no kernels; name its folder");
    }
    return true;
  }

  void read_listing(const std::string& path, Listing listing, InputKind origin = InputKind::other) {
    for (ListedKernel& listed : listing.kernels) {
      if (listed.kernel.file.empty()) {
        listed.kernel.file = display_name(path);
      }
    }
    warn(path, deliver(std::move(listing), filter_, row_sink(origin)));
  }

  bool pass_over(const std::string& path, bool named, const std::string& reason) {
    if (named) {
      throw InputError(reason);
    }
    warn(path, InputWarningCode::skipped_file, reason);
    return false;
  }

  void warn(const std::string& path, InputWarningCode code, const std::string& message) {
    warnings.push_back({code, display_name(path), message, {}});
  }

  void warn(const std::string& path, std::vector<InputWarning> found) {
    for (InputWarning& warning : found) {
      warning.file = display_name(path);
      warnings.push_back(std::move(warning));
    }
  }

  const KernelFilter& filter_;
  const KernelSink& sink_;
  std::istream* piped_;
  KeptProfiles& kept_;
  const Input* in_memory_ = nullptr;  ///< the current input, if it has no files beside it
  std::set<fs::path> inputs_read_;
  /// Rows wait for the last input only if they may merge, as a library can have 100,000.
  bool holds_rows_ = false;
  std::vector<KernelRow> rows_;
};

}  // namespace
}  // namespace smfit::inspect

namespace smfit {

KernelReader kernel_reader(std::istream* piped) {
  return [piped, kept = std::make_shared<inspect::KeptProfiles>()](
             const std::vector<Input>& inputs, const KernelFilter& filter, const KernelSink& sink) {
    bool any_selected = false;
    const KernelSink watched = [&](const CompiledKernel& kernel, std::optional<std::size_t> gpu) {
      any_selected = true;
      sink(kernel, gpu);
    };
    inspect::PathReader reader(filter, watched, piped, *kept);
    reader.read(inputs);
    if (!any_selected && !(filter.patterns.empty() && filter.targets.empty())) {
      reader.warnings.push_back({InputWarningCode::nothing_selected,
                                 {},
                                 "no kernel has the name or architecture asked for",
                                 {}});
    }
    return std::move(reader.warnings);
  };
}

std::vector<InputWarning> read_kernels(const std::vector<std::string>& paths,
                                       const KernelFilter& filter, const KernelSink& sink,
                                       std::istream* piped) {
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) {
    inputs.push_back({path});
  }
  return kernel_reader(piped)(inputs, filter, sink);
}

}  // namespace smfit
