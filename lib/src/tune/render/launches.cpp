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

void write_launch_rule(JsonWriter& json, const LaunchRule& rule) {
  const Reshaping& reshaping = rule.reshaping;
  const auto& shared = reshaping.dynamic_shared;
  json.field("old_block", reshaping.old_block);
  json.field("block", reshaping.block);
  json.objects("grid", reshaping.grid, [&](const GridFormula& formula) {
    json.field("times", formula.times);
    json.field("per", formula.per);
    json.field("fixed", formula.fixed > 0 ? std::optional(formula.fixed) : std::nullopt);
  });
  json.field("old_dynamic_smem", shared ? std::optional(shared->old_bytes) : std::nullopt);
  json.field("dynamic_smem", shared ? std::optional(shared->bytes) : std::nullopt);
  json.objects("ranges", rule.ranges, [&](const GridRange& range) {
    json.field("least", range.least);
    json.field("most", range.most);
    json.field("proved", range.is_proved);
  });
}

void write_rule(JsonWriter& json, const TunedRule& rule) {
  std::vector<std::string> names;
  std::ranges::transform(rule.kernels, std::back_inserter(names), &CompiledKernel::name);
  json.field("kernels", names);
  write_sites(json, rule.sites);
  json.optional_object("launch", rule.launch,
                       [&](const LaunchRule& launch) { write_launch_rule(json, launch); });
  json.field("min_blocks", rule.min_blocks);
  json.field("lines", rule.lines);
  json.field("count", rule.count);
  json.field("before_us", rule.before_us);
  json.field("after_us", rule.after_us);
  json.field("unchecked_instances", rule.unchecked_instances);
  json.field("in_graph", rule.is_in_graph);
  json.field("patched",
             rule.why_not_patched ? std::optional(rule.why_not_patched->empty()) : std::nullopt);
  json.field("why_not_patched", rule.why_not_patched == "" ? std::nullopt : rule.why_not_patched);
  json.objects("codes", rule.codes, [&](const RuledCode& code) {
    json.field("hash", text::hexadecimal(std::as_bytes(std::span(&code.device_code_hash, 1))));
    if (!code.cubin.empty()) {
      json.field("variables", code.variables);
      json.field("cubin", text::hexadecimal(std::as_bytes(std::span(code.cubin))));
    }
  });
}

std::string launches_text(std::int64_t count) {
  return count == 1 ? "1 launch" : text::number(count) + " launches";
}

std::string few_of(std::vector<std::string> names, bool lists_all) {
  if (constexpr std::size_t few = 3; names.size() > few + 1 && !lists_all) {
    const std::size_t more = names.size() - few;
    names.resize(few);
    names.push_back(fmt::format("{} more", more));
  }
  return text::list(names, "and");
}

bool is_untried(const TunedKernel& kernel) {
  return !kernel.best &&
         (kernel.notes.at(0).code == NoteCode::not_tried ||
          kernel.notes.at(0).code == NoteCode::code_not_read) &&
         kernel.options.empty();
}

std::string headline_of(const TuneAnswer& answer) {
  if (!answer.kernels.empty() && std::ranges::all_of(answer.kernels, is_untried)) {
    const TunedKernel& longest = answer.kernels[0];
    return fmt::format("Nothing could be tried. {}: {}",
                       inspect::bare_name(longest.typical.demangled), longest.notes[0].message);
  }
  return answer.rules.empty()
             ? fmt::format("Nothing to change, in {} of GPU time",
                           text::duration(answer.gpu_time_us))
             : fmt::format("{} {} {} of {} of GPU time ({})",
                           text::count(std::ssize(answer.rules), "change"),
                           answer.rules.size() == 1 ? "saves" : "save",
                           text::duration(answer.saved_us), text::duration(answer.gpu_time_us),
                           text::percent(answer.saved_us / answer.gpu_time_us));
}

std::string runs_text(const TuneAnswer& answer) {
  return answer.wall_after_us
             ? fmt::format("Timed in whole runs on {}. Wall time under smfit: {} before, {} after",
                           answer.gpu, text::duration(answer.wall_us),
                           text::duration(*answer.wall_after_us))
             : fmt::format("On {}. Wall time under smfit: {}", answer.gpu,
                           text::duration(answer.wall_us));
}

std::string option_text(const TunedOption& option) {
  return option.min_blocks
             ? fmt::format("a bound of {} per SM", text::count(*option.min_blocks, "block"))
             : launch_text(option.launch);
}

std::string gain_text(const TunedRule& rule, bool lists_all) {
  std::vector<std::string> labels;
  std::ranges::transform(
      rule.kernels, std::back_inserter(labels),
      [](const CompiledKernel& kernel) { return inspect::kernel_label(kernel); });
  return fmt::format("{}{}: {:.2f}x as fast, from {} to {} in {}", few_of(labels, lists_all),
                     rule.is_in_graph ? ", with the rest of its graphs" : "",
                     rule.before_us / rule.after_us, text::duration(rule.before_us),
                     text::duration(rule.after_us), launches_text(rule.count));
}

std::string change_text(const TunedKernel& kernel, const TunedOption& option) {
  const auto timed = [](const TunedOption& one) {
    return option_text(one) +
           (one.time_us ? fmt::format(" ({})", text::duration(*one.time_us)) : "");
  };
  return fmt::format("from {} to {}", timed(kernel.old), timed(option));
}

/// What the rule does, what it rests on, and where its lines go.
std::vector<std::string> explanation_of(const TunedRule& rule, const TuneAnswer& answer) {
  std::vector<std::string> sentences;
  for (const TunedKernel& kernel : answer.kernels) {
    if (kernel.best && kernel.typical.name == rule.kernels[0].name && sentences.empty()) {
      sentences.push_back(change_text(kernel, kernel.options[*kernel.best]));
      std::ranges::transform(kernel.notes, std::back_inserter(sentences), &Note::message);
    }
  }
  const bool is_patched = rule.why_not_patched == "";
  if (rule.why_not_patched && !is_patched) {
    sentences.push_back("It is not in the patch: " + *rule.why_not_patched);
  }
  if (!is_patched && rule.unchecked_instances > 0) {
    sentences.push_back(
        fmt::format("It was not checked for {} of the template, which this run did not launch. "
                    "Keep it from those, or use `smfit run`, which changes only what was checked",
                    text::count(rule.unchecked_instances, "other instance")));
  }
  if (!rule.launch && is_patched) {
    sentences.push_back(fmt::format(
        "The patch gives the kernel {} {}. It then refuses a larger block than in this run",
        sites_text({&rule.definition, 1}), rule.lines.at(0)));
    return sentences;
  }
  if (!rule.launch) {
    sentences.emplace_back(
        "Write this before the kernel's name, in place of any bound that it has. The kernel then "
        "refuses a larger block than in this run:");
    return sentences;
  }
  if (rule.kernels.size() > 1) {
    sentences.push_back(fmt::format(
        "These {} kernels share a launch site, so one change was chosen and checked for them all",
        rule.kernels.size()));
  }
  if (!std::ranges::all_of(rule.sites,
                           [](const LaunchSite& site) { return site.file.has_value(); })) {
    sentences.emplace_back("Build with -g to see the line");
  }
  if (!is_patched) {
    sentences.emplace_back(
        "If that line can launch other kernels too, first give this launch a line of its own");
  }
  const char* const basis =
      std::ranges::all_of(rule.launch->ranges, &GridRange::is_proved)
          ? "Proved: the same threads do the same work, whatever the arguments"
          : "Each launch of this run that it changes was checked";
  sentences.push_back(
      is_patched ? fmt::format("{}. The patch changes the launch {}", basis, sites_text(rule.sites))
                 : fmt::format("{}. Write this before the launch {}, with its own grid and block "
                               "in the first line{}:",
                               basis, sites_text(rule.sites),
                               rule.launch->reshaping.dynamic_shared
                                   ? " and its shared memory in the second"
                                   : ""));
  return sentences;
}

constexpr std::string_view unproved_heading =
    "Not offered: faster, with the same results on this run's data, but not known to be right for "
    "other data or sizes";

std::string outcome_of(const TunedOption& option) {
  return !option.same_output                         ? "not run"
         : !*option.same_output                      ? "its output differs"
         : option.same_result == SameResult::unknown ? "same output, unproved"
                                                     : "same result";
}

void print_rules(const Printer& printer, const TuneAnswer& answer) {
  // The headline is for all of them together, so none is left out.
  for (const TunedRule& rule : answer.rules) {
    printer.line();
    printer.paragraph("", gain_text(rule, printer.layout.all_rows), Style::good);
    std::ranges::for_each(explanation_of(rule, answer),
                          [&](const std::string& sentence) { printer.paragraph("  ", sentence); });
    for (const std::string& line :
         rule.why_not_patched == "" ? std::vector<std::string>() : rule.lines) {
      printer.line("    " + line);
    }
  }
}

void print_leads(const Printer& printer, const TuneAnswer& answer, std::size_t most) {
  std::size_t count = 0;
  for (const TunedKernel& kernel : answer.kernels) {
    if (kernel.unproved && ++count == 1) {
      printer.line();
      printer.paragraph("", unproved_heading, Style::warning);
    }
    if (kernel.unproved && count <= most) {
      printer.paragraph(
          "  ", kernel.label + ": " + change_text(kernel, kernel.options[*kernel.unproved]));
    }
  }
  if (count > most) {
    printer.line(fmt::format("  and {} more; --all lists them", count - most), Style::dim);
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
    printer.paragraph("  ", fmt::format("{} ({}). {}", few_of(names, printer.layout.all_rows),
                                        text::duration(time_us), reason));
    for (const TunedKernel* kernel : std::span(kernels).first(
             std::min<std::size_t>(kernels.size(), printer.layout.all_rows ? SIZE_MAX : 2))) {
      if (const Note& limit = kernel->notes.back(); limit.code == NoteCode::kernel_limit) {
        printer.paragraph(
            "    ",
            (kernels.size() > 1 ? std::string(inspect::bare_name(kernel->typical.demangled)) + ": "
                                : "") +
                limit.message,
            Style::dim);
      }
    }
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
    json.field("dropped_arguments", answer.dropped_arguments);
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
        "smfit: recorded {}, {} distinct, with {} of GPU time{}", launches_text(count),
        text::number(std::ssize(answer.launches)), text::duration(time_us),
        answer.dropped_launches > 0
            ? fmt::format("; {} more were left out", text::number(answer.dropped_launches))
            : ""));
  }
  if (answer.dropped_arguments > 0) {
    printer.paragraph("smfit: ", fmt::format("{} had more different arguments than a recording "
                                             "keeps, so `smfit check` cannot judge them",
                                             launches_text(answer.dropped_arguments)));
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
    json.field("before_us", answer.after_us ? std::optional(answer.gpu_time_us) : std::nullopt);
    json.field("after_us", answer.after_us);
    json.field("wall_before_us", answer.wall_us);
    json.field("wall_after_us", answer.wall_after_us);
    json.objects("rules", answer.rules, [&](const TunedRule& rule) { write_rule(json, rule); });
    json.objects("kernels", answer.kernels, [&](const TunedKernel& kernel) {
      const auto write = [&](const TunedOption& option) { write_option(json, option); };
      json.field("kernel", kernel.typical.name);
      json.field("count", kernel.count);
      json.field("time_us", kernel.time_us);
      write_sites(json, kernel.sites);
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
  printer.paragraph("", headline_of(answer), Style::bold);
  printer.paragraph("", runs_text(answer));
  if (answer.patch) {
    const auto count = std::ranges::count(answer.rules, "", &TunedRule::why_not_patched);
    printer.line(
        count == 0 ? "The patch is empty"
        : count == std::ssize(answer.rules)
            ? "The patch has every change"
            : fmt::format("The patch has {} of them; `smfit run` applies them all", count));
  }
  print_rules(printer, answer);
  print_leads(printer, answer, most);
  print_kept(printer, answer, most);
  print_notes(printer, answer.notes);
}

void write_text(std::ostream& out, const RunAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  std::ranges::for_each(answer.notes,
                        [&](const Note& note) { printer.paragraph("smfit: ", note.message); });
}

std::string to_html(const TuneAnswer& answer) {
  charts::Page page("smfit tune, on " + answer.gpu);
  page.verdict(headline_of(answer));
  page.paragraph(runs_text(answer));
  page.notes(answer.notes);
  for (const TunedRule& rule : answer.rules) {
    page.verdict(gain_text(rule, true));
    std::ranges::for_each(explanation_of(rule, answer),
                          [&](const std::string& sentence) { page.paragraph(sentence); });
    page.code(rule.lines);
  }
  for (const TunedKernel& kernel : answer.kernels) {
    page.heading(fmt::format("{}: {}", kernel.label, text::duration(kernel.time_us)));
    if (kernel.unproved) {
      page.paragraph(unproved_heading);
      page.paragraph(change_text(kernel, kernel.options[*kernel.unproved]));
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
