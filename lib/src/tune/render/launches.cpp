// The answers of `record` and `tune`.
#include <algorithm>

#include <fmt/format.h>

#include <smfit/tune.hpp>

#include "kernels/names.hpp"
#include "render/builds/kernel_json.hpp"
#include "render/check/wording.hpp"
#include "render/findings.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void write_recorded_gpu(JsonWriter& json, const ProfiledLaunch& launch) {
  json.field("gpu", launch.gpu_name);
  json.field("compute_capability", text::capability(launch.compute_capability.value()));
  json.field("sm_count", launch.sm_count);
}

void write_entry(JsonWriter& json, const CompiledKernel& kernel, const std::string& main_gpu) {
  const ProfiledLaunch& launch = kernel.profile.value();
  json.field("kernel", kernel.name);
  write_launch(json, {launch.block, launch.grid, {launch.dynamic_shared_bytes}});
  json.field("registers", kernel.registers_per_thread);
  json.field("static_smem", kernel.static_shared_bytes);
  json.field("count", launch.launches);
  json.field("time_us", launch.time_us);
  if (launch.allocations.empty()) {
    json.array("buffers", [] {});
  }
  write_recorded(json, launch);
  if (launch.gpu_name != main_gpu) {
    write_recorded_gpu(json, launch);
  }
}

void write_option(JsonWriter& json, const TunedOption& option) {
  write_launch(json, option.launch);
  json.field("min_blocks", option.min_blocks);
  json.field("time_us", option.time_us);
  json.field("same_result", option.same_result);
  json.field("same_output", option.same_output);
  json.field("saved_us", option.saved_us);
  json.field("lines", option.lines);
}

std::string headline_of(const TuneAnswer& answer) {
  const auto changed = std::ranges::count_if(
      answer.kernels, [](const TunedKernel& kernel) { return kernel.best.has_value(); });
  return changed == 0 ? fmt::format("Nothing to change, in {} of GPU time",
                                    text::duration(answer.gpu_time_us))
                      : fmt::format("Changing {} saves {} of {} of GPU time ({})",
                                    text::count(changed, "kernel"), text::duration(answer.saved_us),
                                    text::duration(answer.gpu_time_us),
                                    text::percent(answer.saved_us / answer.gpu_time_us));
}

std::string option_text(const TunedOption& option) {
  return option.min_blocks
             ? fmt::format("a bound of {} per SM", text::count(*option.min_blocks, "block"))
             : launch_text(option.launch);
}

std::string gain_text(const TunedKernel& kernel, const TunedOption& option) {
  return fmt::format("{}: {:.2f}x as fast, which saves {} in {}", kernel.label,
                     kernel.old.time_us.value() / option.time_us.value(),
                     text::duration(option.saved_us),
                     kernel.count == 1 ? "1 launch" : text::number(kernel.count) + " launches");
}

std::string change_text(const TunedKernel& kernel, const TunedOption& option) {
  return fmt::format("from {} ({}) to {} ({})", option_text(kernel.old),
                     text::duration(*kernel.old.time_us), option_text(option),
                     text::duration(*option.time_us));
}

constexpr std::string_view unproved_heading =
    "Unproved: these matched on this data, but the checker cannot vouch for other data";

std::string outcome_of(const TunedOption& option) {
  return !option.same_output                         ? "not run"
         : !*option.same_output                      ? "its output differs"
         : option.same_result == SameResult::unknown ? "same output, unproved"
                                                     : "same result";
}

void print_changes(const Printer& printer, const TuneAnswer& answer,
                   std::optional<std::size_t> TunedKernel::* pick, std::size_t most) {
  std::vector<const TunedKernel*> kernels;
  for (const TunedKernel& kernel : answer.kernels) {
    (kernel.*pick) ? kernels.push_back(&kernel) : void();
  }
  std::ranges::stable_sort(kernels, std::greater{}, [&](const TunedKernel* kernel) {
    return kernel->options[*(kernel->*pick)].saved_us;
  });
  if (!kernels.empty() && pick == &TunedKernel::unproved) {
    printer.line();
    printer.line(unproved_heading, Style::warning);
  }
  for (const TunedKernel* kernel : std::span(kernels).first(std::min(kernels.size(), most))) {
    const TunedOption& option = kernel->options[*(kernel->*pick)];
    printer.line();
    printer.line(gain_text(*kernel, option),
                 pick == &TunedKernel::best ? Style::good : Style::plain);
    printer.paragraph("  ", change_text(*kernel, option));
    std::ranges::for_each(option.lines,
                          [&](const std::string& line) { printer.line("    " + line); });
  }
  if (kernels.size() > most) {
    printer.line(fmt::format("and {} more; --all lists them", kernels.size() - most), Style::dim);
  }
}

/// Those with one reason go together.
void print_kept(const Printer& printer, const TuneAnswer& answer, std::size_t most) {
  std::vector<std::pair<std::string, std::vector<const TunedKernel*>>> groups;
  for (const TunedKernel& kernel : answer.kernels) {
    if (!kernel.best) {
      const std::string& reason = kernel.notes.at(0).message;
      const auto known =
          std::ranges::find(groups, reason, [](const auto& group) { return group.first; });
      (known != groups.end() ? *known : groups.emplace_back(reason, 0)).second.push_back(&kernel);
    }
  }
  if (!groups.empty()) {
    printer.line();
    printer.line("Left alone", Style::bold);
  }
  for (const auto& [reason, kernels] : std::span(groups).first(std::min(groups.size(), most))) {
    std::vector<std::string> names;
    double time_us = 0;
    for (const TunedKernel* kernel : kernels) {
      time_us += kernel->time_us;
      names.push_back(printer.layout.all_rows
                          ? kernel->label
                          : std::string(inspect::bare_name(kernel->typical.demangled)));
    }
    if (constexpr std::size_t few = 3; names.size() > few + 1 && !printer.layout.all_rows) {
      names.resize(few);
      names.push_back(fmt::format("{} more", kernels.size() - few));
    }
    printer.paragraph(
        "  ", fmt::format("{} ({} of the time). {}", text::list(names, "and"),
                          text::percent(time_us / std::max(answer.gpu_time_us, 1e-9)), reason));
  }
  if (groups.size() > most) {
    printer.line("  and others; --all lists them", Style::dim);
  }
}

}  // namespace

void write_json(std::ostream& out, const RecordAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.field("recording_version", 1);
    answer.launches.empty() ? json.field("gpu", std::nullopt)
                            : write_recorded_gpu(json, *answer.launches[0].profile);
    json.field("dropped_launches", answer.dropped_launches);
    json.objects("launches", answer.launches, [&](const CompiledKernel& kernel) {
      write_entry(json, kernel, answer.launches[0].profile->gpu_name);
    });
  });
}

void write_text(std::ostream& out, const RecordAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  std::int64_t count = 0;
  double time_us = 0;
  for (const CompiledKernel& kernel : answer.launches) {
    count += kernel.profile->launches;
    time_us += kernel.profile->time_us.value_or(0);
  }
  if (count > 0) {
    printer.line(fmt::format(
        "smfit: recorded {} {}, {} distinct, with {} of GPU time{}", text::number(count),
        count == 1 ? "launch" : "launches", text::number(std::ssize(answer.launches)),
        text::duration(time_us),
        answer.dropped_launches > 0
            ? fmt::format("; {} more were left out", text::number(answer.dropped_launches))
            : ""));
  }
  std::ranges::for_each(answer.notes,
                        [&](const Note& note) { printer.paragraph("smfit: ", note.message); });
}

void write_json(std::ostream& out, const TuneAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.field("tune_version", 1);
    json.field("gpu", answer.gpu);
    json.field("gpu_time_us", answer.gpu_time_us);
    json.field("saved_us", answer.saved_us);
    json.objects("kernels", answer.kernels, [&](const TunedKernel& kernel) {
      const auto write = [&](const TunedOption& option) { write_option(json, option); };
      json.field("kernel", kernel.typical.name);
      json.field("count", kernel.count);
      json.field("time_us", kernel.time_us);
      json.field("changed", kernel.best.has_value());
      json.object("old", [&] { write(kernel.old); });
      json.object("best", [&] { write(kernel.best ? kernel.options[*kernel.best] : kernel.old); });
      json.optional_object("unproved", kernel.unproved,
                           [&](std::size_t index) { write(kernel.options[index]); });
      json.objects("options", kernel.options, write);
      json.object("launch", [&] { write_entry(json, kernel.typical, ""); });
      write_notes(json, kernel.notes);
    });
    write_notes(json, answer.notes);
  });
}

void write_text(std::ostream& out, const TuneAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const std::size_t most = layout.all_rows ? SIZE_MAX : 5;
  printer.line(headline_of(answer), Style::bold);
  printer.line(answer.gpu);
  print_changes(printer, answer, &TunedKernel::best, most);
  print_changes(printer, answer, &TunedKernel::unproved, layout.all_rows ? SIZE_MAX : 2);
  print_kept(printer, answer, most);
  print_notes(printer, answer.notes);
}

std::string to_html(const TuneAnswer& answer) {
  charts::Page page("smfit tune, on " + answer.gpu);
  page.verdict(headline_of(answer));
  page.notes(answer.notes);
  for (const TunedKernel& kernel : answer.kernels) {
    page.heading(fmt::format("{}: {}", kernel.label, text::duration(kernel.time_us)));
    for (const auto* pick : {&kernel.best, &kernel.unproved}) {
      if (const TunedOption* option = *pick ? &kernel.options[**pick] : nullptr) {
        pick == &kernel.best ? page.verdict(gain_text(kernel, *option))
                             : page.paragraph(unproved_heading);
        page.paragraph(change_text(kernel, *option));
        page.code(option->lines);
      }
    }
    std::vector<const TunedOption*> timed;
    for (const TunedOption& option : kernel.options) {
      option.time_us ? timed.push_back(&option) : void();
    }
    if (!timed.empty()) {
      timed.push_back(&kernel.old);
      std::ranges::stable_sort(timed, {}, &TunedOption::time_us);
      std::vector<charts::Bar> bars;
      bars.reserve(timed.size());
      for (const TunedOption* option : timed) {
        bars.push_back({option_text(*option),
                        *option->time_us / std::max(*timed.back()->time_us, 1e-9),
                        fmt::format("{}, {}", text::duration(*option->time_us),
                                    option == &kernel.old ? "yours" : outcome_of(*option)),
                        option == (kernel.best ? &kernel.options[*kernel.best] : &kernel.old)});
      }
      page.bars("The time of one launch", bars);
    }
    page.notes(kernel.notes);
  }
  return page.html();
}

}  // namespace smfit
