// The forms of `inspect`.
#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builds/assessment.hpp"
#include "builds/note_tally.hpp"
#include "builds/profiled.hpp"
#include "devices/names.hpp"
#include "kernels/compiled.hpp"
#include "model/resources.hpp"
#include "render/builds/kernel_json.hpp"
#include "render/builds/kernel_text.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string origin_of(const CompiledKernel& kernel) {
  if (kernel.triton) {
    return std::filesystem::path(kernel.file).parent_path().filename().string();
  }
  return kernel.member.empty() ? std::filesystem::path(kernel.file).filename().string()
                               : kernel.member;
}

/// Whole resource names would make the column three times as wide.
std::string limiter_label(const Limits& limits) {
  std::string label;
  for (const Resource resource : limited_by(limits)) {
    label += fmt::format("{}{}", label.empty() ? "" : "+", abbreviation(resource));
  }
  return label;
}

std::string bound_label(const CompiledKernel& kernel) {
  if (kernel.required_block && !kernel.triton) {
    return "=" + text::dims(*kernel.required_block);
  }
  return kernel.max_threads_per_block ? std::to_string(*kernel.max_threads_per_block) : "";
}

std::string cluster_label(const CompiledKernel& kernel) {
  if (kernel.required_cluster) {
    return text::dims(*kernel.required_cluster);
  }
  return kernel.max_cluster_blocks ? fmt::format("<={}", *kernel.max_cluster_blocks) : "";
}

std::string build_label(const CompiledKernel& kernel) {
  if (kernel.debug) {
    return kernel.provisional ? "debug, unlinked" : "debug";
  }
  return kernel.provisional ? "unlinked" : "";
}

std::vector<std::string> figure_cells(const AssessedKernel& assessed) {
  const CompiledKernel& kernel = assessed.kernel;
  const Assessment& fit = assessed.fit;
  const auto if_any = [](const auto& value) { return value ? text::number(*value) : "?"; };
  const std::optional<TritonVariant>& triton = kernel.triton;
  // Neither a profile nor PTX has these, so they would be whole columns of question marks.
  const auto unless_unstated = [&](const std::string& cell) {
    return (kernel.profile || kernel.resources_unknown) && cell == "?" ? "" : cell;
  };
  std::vector<std::string> cells{fit.launchable() ? "" : "no launch", "", "",
                                 has_profiled_shape(kernel) ? text::dims(fit.block) : ""};
  if (const std::optional<Occupancy>& filled = fit.occupancy) {
    cells = {fit.launchable() ? text::percent(filled->fraction()) : "no launch",
             std::to_string(filled->blocks_per_sm), limiter_label(filled->limits),
             text::dims(fit.block)};
  }
  cells.insert(
      cells.end(),
      {bound_label(kernel), cluster_label(kernel), triton ? std::to_string(triton->num_warps) : "",
       triton ? if_any(triton->num_stages) : "",
       kernel.resources_unknown ||
               (kernel.registers_per_thread == 0 && kernel.exceeded_shared_bytes)
           ? ""
           : std::to_string(kernel.registers_per_thread),
       kernel.resources_unknown ? "" : text::number(kernel.static_shared_bytes),
       fit.dynamic_shared_source == LaunchSource::assumed ? ""
                                                          : text::number(fit.dynamic_shared_bytes),
       unless_unstated(if_any(kernel.barriers)), unless_unstated(stack_label(kernel)),
       kernel.spills == false ? "" : unless_unstated(spill_label(kernel)),
       unless_unstated(inspect::target_label(kernel)), build_label(kernel)});
  return cells;
}

std::vector<std::string> profile_cells(const CompiledKernel& kernel) {
  const std::optional<ProfiledLaunch>& launch = kernel.profile;
  if (!launch) {
    return std::vector<std::string>(3);
  }
  return {launch->time_us ? text::duration(*launch->time_us) : "", text::number(launch->launches),
          has_profiled_shape(kernel) ? text::dims(launch->grid) : ""};
}

/// What took the most time comes first, and else what is worst.
bool is_listed_before(const AssessedKernel& a, const AssessedKernel& b) {
  const auto rank = [](const AssessedKernel& one) {
    const std::optional<ProfiledLaunch>& launch = one.kernel.profile;
    return std::pair(launch.has_value(), launch ? launch->time_us : std::nullopt);
  };
  return rank(a) != rank(b) ? rank(a) > rank(b) : is_worse(a, b);
}

/// Keeps the worst kernels, and only counts of the others.
class KernelList {
 public:
  explicit KernelList(const TextLayout& layout) : layout_(layout) {}

  void add(const AssessedKernel& assessed);

  void print(const Printer& printer, const InspectAnswer& answer);

 private:
  void keep_worst();
  [[nodiscard]] std::string headline(const std::vector<Device>& gpus) const;
  void print_table(const Printer& printer, bool name_gpus) const;
  void print_remainder(const Printer& printer) const;
  void print_advice(const Printer& printer) const;
  void print_worth_fixing(const Printer& printer) const;

  TextLayout layout_;
  std::vector<AssessedKernel> worst_;
  std::int64_t count_ = 0;
  std::int64_t unlaunchable_count_ = 0;
  std::int64_t spilling_count_ = 0;
  std::array<std::int64_t, 4> count_by_quarter_{};  ///< of occupancy
  std::set<std::pair<ComputeCapability, TargetSuffix>> targets_;
  std::set<std::string> origins_;
  std::set<std::string> profiled_gpus_;
  std::optional<double> lowest_occupancy_;
  double total_time_us_ = 0;
  NoteTally notes_;
};

void KernelList::add(const AssessedKernel& assessed) {
  const CompiledKernel& kernel = assessed.kernel;
  ++count_;
  unlaunchable_count_ += assessed.fit.launchable() ? 0 : 1;
  spilling_count_ += kernel.spills == true ? 1 : 0;
  if (const std::optional<Occupancy>& filled = assessed.fit.occupancy) {
    lowest_occupancy_ = std::min(lowest_occupancy_.value_or(1), filled->fraction());
    ++count_by_quarter_.at(
        std::min<std::size_t>(static_cast<std::size_t>(filled->fraction() * 4), 3));
  }
  if (kernel.profile) {
    total_time_us_ += kernel.profile->time_us.value_or(0);
  }
  if (kernel.profile && assessed.fit.device && !assessed.gpu_index) {
    profiled_gpus_.insert(title_of(*assessed.fit.device));
  }
  if (kernel.target) {
    targets_.emplace(kernel.target->compute_capability, kernel.target->suffix);
  }
  if (origins_.size() < 2) {
    origins_.insert(origin_of(kernel));
  }
  notes_.add(assessed);
  worst_.push_back(assessed);
  if (worst_.size() / 4 > layout_.rows()) {
    keep_worst();
  }
}

void KernelList::keep_worst() {
  std::ranges::stable_sort(worst_, is_listed_before);
  worst_.resize(std::min(worst_.size(), layout_.rows()));
}

std::string KernelList::headline(const std::vector<Device>& gpus) const {
  std::vector<std::string> names;
  names.reserve(gpus.size());
  for (const Device& gpu : gpus) {
    names.push_back(short_name(gpu));
  }
  names.insert(names.end(), profiled_gpus_.begin(), profiled_gpus_.end());
  const std::string on_gpus = names.empty() ? "" : " on " + text::list(names, "and");
  if (count_ == 0) {
    return "No kernels" + on_gpus;
  }
  names.clear();
  for (const auto& [capability, suffix] : targets_) {
    names.push_back(to_string({capability, suffix}));
  }
  std::string line = text::count(count_, "kernel");
  if (!names.empty()) {
    line += " for " + (names.size() > 3 ? text::count(std::ssize(names), "architecture")
                                        : text::list(names, "and"));
  }
  names.clear();
  if (unlaunchable_count_ > 0) {
    names.push_back(text::number(unlaunchable_count_) + " cannot launch");
  } else if (lowest_occupancy_) {
    names.push_back((count_ > 1 ? "lowest occupancy " : "occupancy ") +
                    text::percent(*lowest_occupancy_));
  }
  if (spilling_count_ > 0) {
    names.push_back(text::number(spilling_count_) + (spilling_count_ == 1 ? " spills" : " spill"));
  }
  return fmt::format("{}{}{}{}", line, on_gpus, names.empty() ? "" : ": ", fmt::join(names, ", "));
}

void KernelList::print_table(const Printer& printer, bool name_gpus) const {
  Table table("rrrrrlrrrrrrrrrrrlllll");
  table.add_heading({"time",  "launches", "grid",     "occupancy", "blocks",     "limit",
                     "block", "bound",    "cluster",  "num_warps", "num_stages", "regs",
                     "smem",  "dynamic",  "barriers", "stack",     "spills",     "arch",
                     "build", "gpu",      "in",       "kernel"});
  for (const AssessedKernel& assessed : worst_) {
    Table::Cells cells = profile_cells(assessed.kernel);
    std::ranges::move(figure_cells(assessed), std::back_inserter(cells));
    cells.push_back(name_gpus && assessed.fit.device ? short_name(*assessed.fit.device) : "");
    cells.push_back(origins_.size() > 1 || assessed.kernel.triton ? origin_of(assessed.kernel)
                                                                  : "");
    cells.push_back(inspect::kernel_label(assessed.kernel, layout_.whole_names));
    const Style if_launchable = assessed.kernel.spills == true ? Style::warning : Style::plain;
    table.add_row(std::move(cells), assessed.fit.launchable() ? if_launchable : Style::bad);
  }
  table.hide_empty_columns();
  printer.line();
  table.print(printer);
}

void KernelList::print_remainder(const Printer& printer) const {
  if (std::ssize(worst_) == count_) {
    return;
  }
  printer.line(
      fmt::format("  and {} more: --all lists them, and --kernel, --arch or --gpu narrow the list",
                  text::number(count_ - std::ssize(worst_))),
      Style::dim);
  printer.line();
  const auto& [lowest, low, high, highest] = count_by_quarter_;
  printer.line(fmt::format(
      "Kernels by occupancy: {} below 25%, {} below 50%, {} below 75%, {} from 75% up",
      text::number(lowest), text::number(low), text::number(high), text::number(highest)));
}

/// For the first few kernels that have any: why they cannot launch, or what Triton could tune.
void KernelList::print_advice(const Printer& printer) const {
  int kernels_left = layout_.all_rows ? INT32_MAX : 3;
  for (const AssessedKernel& assessed : worst_) {
    const Assessment& fit = assessed.fit;
    const auto hint = std::ranges::find(fit.notes, NoteCode::tuning_hint, &Note::code);
    if ((fit.launchable() && hint == fit.notes.end()) || kernels_left-- <= 0) {
      continue;
    }
    const std::string subject =
        fmt::format("{} ({}): ", inspect::kernel_label(assessed.kernel, layout_.whole_names),
                    inspect::target_label(assessed.kernel));
    printer.line();
    for (const Problem& problem : fit.problems) {
      printer.paragraph("problem: ", subject + problem.message, Style::bad);
      printer.paragraph("fix:     ", problem.fix, Style::good);
    }
    if (hint != fit.notes.end()) {
      printer.paragraph("hint: ", subject + hint->message, Style::good);
    }
  }
}

void KernelList::print_worth_fixing(const Printer& printer) const {
  int lines_left = layout_.all_rows ? INT32_MAX : 5;
  bool is_first = true;
  double library_share = 0;
  for (const AssessedKernel& assessed : worst_) {
    const std::optional<ProfiledLaunch>& launch = assessed.kernel.profile;
    const double share =
        launch && total_time_us_ > 0 ? launch->time_us.value_or(0) / total_time_us_ : 1;
    if (launch && inspect::is_of_library(assessed.kernel)) {
      library_share += share;
      continue;
    }
    for (const Note& note : assessed.fit.notes) {
      if (!is_worth_fixing(note) || share < least_time_share || lines_left-- <= 0) {
        continue;
      }
      if (std::exchange(is_first, false)) {
        printer.line();
      }
      printer.paragraph(
          "worth fixing: ",
          fmt::format("{}{}: {}", inspect::kernel_label(assessed.kernel, layout_.whole_names),
                      total_time_us_ > 0 ? " (" + text::percent(share) + " of the time)" : "",
                      note.message),
          Style::warning);
    }
  }
  if (library_share > 0 && total_time_us_ > 0) {
    printer.line();
    printer.paragraph("",
                      fmt::format("{} of the time is in kernels of libraries such as cuBLAS and "
                                  "PyTorch, which choose their own launches",
                                  text::percent(library_share)),
                      Style::dim);
  }
}

void KernelList::print(const Printer& printer, const InspectAnswer& answer) {
  const auto& violations = answer.violations;
  keep_worst();
  if (violations && violations->empty()) {
    printer.line("Within budget", Style::good);
  } else if (violations) {
    printer.line(
        fmt::format("Over budget: {} broken", text::count(std::ssize(*violations), "limit")),
        Style::bad);
  }
  printer.line(headline(answer.gpus), Style::bold);
  print_violations(printer, violations.value_or(std::vector<Violation>()));
  if (count_ > 0) {
    print_worth_fixing(printer);
    print_table(printer, answer.gpus.size() + profiled_gpus_.size() > 1);
    print_remainder(printer);
    print_advice(printer);
  }
  print_input_warnings(printer, answer.warnings);
  print_notes(printer, notes_.notes());
}

}  // namespace

void write_text(std::ostream& out, const InspectAnswer& answer, const TextLayout& layout) {
  KernelList list(layout);
  for (const AssessedKernel& assessed : answer.kernels) {
    list.add(assessed);
  }
  list.print({out, layout}, answer);
}

InspectAnswer ask_and_write_text(std::ostream& out, const InspectQuestion& question,
                                 const Environment& environment, const TextLayout& layout) {
  KernelList list(layout);
  InspectAnswer answer =
      ask(question, environment, [&](const AssessedKernel& assessed) { list.add(assessed); });
  list.print({out, layout}, answer);
  return answer;
}

void write_json(std::ostream& out, const InspectAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.objects("kernels", answer.kernels,
                 [&](const AssessedKernel& assessed) { write_assessed_kernel(json, assessed); });
    write_violations(json, answer.violations);
    write_input_warnings(json, answer.warnings);
  });
}

InspectAnswer ask_and_write_json(std::ostream& out, const InspectQuestion& question,
                                 const Environment& environment) {
  InspectAnswer answer;
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.array("kernels", [&] {
      answer = ask(question, environment, [&](const AssessedKernel& assessed) {
        json.element([&] { write_assessed_kernel(json, assessed); });
      });
    });
    write_violations(json, answer.violations);
    write_input_warnings(json, answer.warnings);
  });
  return answer;
}

}  // namespace smfit
