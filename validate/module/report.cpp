#include "module/report.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ask/gpus.hpp"
#include "ask/query_arguments.hpp"
#include "devices/names.hpp"
#include "gpu/local_gpu.hpp"
#include "render/builds/kernel_json.hpp"
#include "render/builds/kernel_text.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit::validate {
namespace {

std::int64_t mismatch_count(const ModuleValidation& result, ModuleCheck check) {
  return std::ranges::count(result.mismatches, check, &ModuleMismatch::check);
}

/// The query that gives the wrong prediction, for a mismatch in occupancy.
std::optional<std::string> reproduction(const ModuleMismatch& mismatch, const Device& device) {
  if (!mismatch.launch) {
    return std::nullopt;
  }
  const Launch launch{Dim3{mismatch.launch->threads}, {}, {mismatch.launch->dynamic_shared_bytes}};
  return command_line(
      query_arguments({{"--gpu", text::capability(device.architecture.compute_capability)}},
                      {to_kernel(mismatch.kernel), launch, {}}));
}

}  // namespace

void write_text(std::ostream& out, const ModulesAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const ModuleValidation& result = answer.result;
  const std::string kernels = text::count(result.kernel_count, "kernel");
  printer.line(title_of(answer.device), Style::bold);
  if (!result.mismatches.empty()) {
    printer.line(fmt::format("{} on {}", text::count(std::ssize(result.mismatches), "wrong answer"),
                             kernels),
                 Style::bad);
  } else if (result.kernel_count == 0) {
    printer.line("Nothing was checked: there is no linked kernel for this GPU", Style::bad);
  } else {
    printer.line("The CUDA runtime agrees on " + kernels, Style::good);
  }
  Table table("lrr");
  table.add_heading({"check", "compared", "wrong"});
  for (const ModuleCheck check : all_module_checks) {
    table.add_row({std::string(name(check)), text::number(result.comparison_count(check)),
                   text::number(mismatch_count(result, check))});
  }
  printer.line();
  table.print(printer);

  constexpr std::size_t most_listed = 10;
  for (const ModuleMismatch& mismatch :
       std::span(result.mismatches).first(std::min(result.mismatches.size(), most_listed))) {
    printer.line();
    printer.paragraph(
        "mismatch: ",
        fmt::format("{}: {}: {}", inspect::kernel_label(mismatch.kernel), name(mismatch.check),
                    mismatch.actual ? fmt::format("smfit says {}, the runtime {}",
                                                  mismatch.predicted, *mismatch.actual)
                                    : mismatch.error),
        Style::bad);
    if (const auto command = reproduction(mismatch, answer.device)) {
      printer.line("  " + *command);
    }
  }
  if (result.mismatches.size() > most_listed) {
    printer.line(
        fmt::format("and {} more; --json lists them", result.mismatches.size() - most_listed),
        Style::dim);
  }
  print_input_warnings(printer, result.warnings);
  if (result.unlinked_count > 0) {
    printer.line();
    printer.paragraph("note: ",
                      fmt::format("Left out {} that need a device link",
                                  text::count(result.unlinked_count, "kernel")),
                      Style::dim);
  }
}

void write_json(std::ostream& out, const ModulesAnswer& answer) {
  const ModuleValidation& result = answer.result;
  JsonWriter::document(out, [&](JsonWriter& json) {
    write_gpu(json, answer.device);
    json.field("passed", result.passed());
    json.field("kernels_checked", result.kernel_count);
    json.field("kernels_unlinked", result.unlinked_count);
    json.objects("checks", all_module_checks, [&](ModuleCheck check) {
      json.field("check", check);
      json.field("compared", result.comparison_count(check));
      json.field("mismatches", mismatch_count(result, check));
    });
    json.objects("mismatches", result.mismatches, [&](const ModuleMismatch& mismatch) {
      write_kernel_identity(json, mismatch.kernel);
      json.field("check", mismatch.check);
      json.field("predicted", mismatch.predicted);
      json.field("actual", mismatch.actual);
      json.field("error", mismatch.actual ? std::nullopt : std::optional(mismatch.error));
      json.field("query", reproduction(mismatch, answer.device));
    });
    write_input_warnings(json, result.warnings);
  });
}

ModulesAnswer check_binaries(
    const std::vector<std::string>& paths, const GpuOptions& gpus,
    [[maybe_unused]] const std::function<void(std::string_view)>& progress) {
  check_binaries_are_readable(paths);
  const Environment environment = gpu::local_environment();
  static_cast<void>(use_local_gpu(gpus, environment));
  // Predictions come from the database's record, as they do on a machine with no GPU.
  ModulesAnswer answer{named_gpus(gpus, environment).front().device};
#if SMFIT_WITH_CUDA
  for (const std::string& path : paths) {
    progress("Loading " + path);
    validate_binary(path, answer.device, read_loaded_module, answer.result);
  }
#endif
  return answer;
}

}  // namespace smfit::validate
