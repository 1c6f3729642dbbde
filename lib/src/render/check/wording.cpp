#include "render/check/wording.hpp"

#include <fmt/format.h>

#include "ask/form_fields.hpp"
#include "devices/names.hpp"
#include "model/check/wording.hpp"
#include "model/repair.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string fault_text(const Fault& fault) {
  return fmt::format("{}{} [{}]", fault.message, checking::source_suffix(fault), name(fault.code));
}

}  // namespace

std::string launch_text(const Launch& launch) {
  const std::int64_t bytes = total_bytes(launch.dynamic_shared, volume(launch.block));
  return "block " + text::dims(launch.block) +
         (launch.grid ? ", grid " + text::dims(*launch.grid) : "") +
         (bytes > 0 ? ", " + text::bytes(bytes) + " of dynamic shared memory" : "");
}

std::string sites_text(std::span<const LaunchSite> sites) {
  std::vector<std::string> places;
  for (const LaunchSite& site : sites) {
    const std::string place = site.file && site.line
                                  ? fmt::format("at {}:{}", *site.file, *site.line)
                              : site.function.empty() ? "in a function with no name"
                                                      : "in " + site.function;
    if (std::ranges::count(places, place) == 0) {
      places.push_back(place);
    }
  }
  return text::list(places, "and");
}

std::vector<Remark> remarks_on(const std::vector<Fault>& faults) {
  std::vector<Remark> remarks;
  remarks.reserve(faults.size());
  for (const Fault& fault : faults) {
    remarks.push_back({fault.is_known ? "known" : "fault", fault_text(fault),
                       fault.is_known ? Style::dim : Style::bad});
  }
  return remarks;
}

std::vector<Remark> remarks_on(const Check& found) {
  std::vector<Remark> remarks = remarks_on(found.faults);
  if (found.cure && found.problems.empty()) {
    remarks.push_back({"cure",
                       describe_cure(found.launch, *found.cure) + ", which passes the check",
                       Style::good});
  }
  if (found.verdict == Verdict::unknown) {
    remarks.push_back({"why", found.reason, Style::warning});
  }
  return remarks;
}

std::string heading_of(const CheckResult& result) {
  return fmt::format("{} at {}, on {}{}", result.label, launch_text(result.check.launch),
                     short_name(result.device),
                     result.sites.empty() ? "" : ", launched " + sites_text(result.sites));
}

std::vector<Remark> remarks_on_sizes(const Check& found) {
  const auto scaling_text = [](const HostScaling& scaling) {
    return fmt::format(
        "with {}{}", scaling.grid ? "a grid rounded up to cover it" : "this grid",
        scaling.buffers ? " and buffers in proportion" : " and large enough buffers");
  };
  std::vector<Remark> remarks;
  remarks.reserve(found.size_multiples.size() + found.size_limits.size());
  for (const SizeMultiple& one : found.size_multiples) {
    remarks.push_back(
        {"limit",
         fmt::format("It is right only if argument {} is a multiple of {}. At {}, {}: {}",
                     one.argument + 1, text::number(one.multiple), text::number(one.failing_size),
                     scaling_text(one.scaling), fault_text(one.fault)),
         Style::warning});
  }
  std::vector<SizeLimit> limits = found.size_limits;
  std::ranges::stable_partition(limits, is_near);
  for (const SizeLimit& limit : limits) {
    remarks.push_back({"limit",
                       fmt::format("Argument {} can grow to {}, {}. {}", limit.argument + 1,
                                   text::number(limit.largest), scaling_text(limit.scaling),
                                   limit.cause == SizeCause::fault
                                       ? fmt::format("At {}: {}", text::number(limit.failing_size),
                                                     fault_text(limit.fault.value()))
                                   : limit.cause == SizeCause::grid_dimension
                                       ? "Past that, the grid is longer than the GPU allows"
                                       : "Past that, the argument or an index overflows its type"),
                       is_near(limit) ? Style::warning : Style::dim});
  }
  return remarks;
}

bool is_near(const SizeLimit& limit) {
  return limit.cause == SizeCause::fault && limit.largest < (1 << 26);
}

std::string verdict_text(const Check& found) {
  switch (found.verdict) {
    case Verdict::ok:
      return found.basis == Basis::proved ? "Right: no thread has a fault, on any data"
                                          : "No fault found, in a sample of its blocks or data";
    case Verdict::wrong:
      return found.problems.empty() ? "Wrong: " + text::count(std::ssize(found.faults), "fault")
                                    : "Wrong: the GPU would refuse it";
    case Verdict::unknown: break;
  }
  return "Unknown: it may be right or wrong";
}

Style style_of(Verdict verdict) {
  return verdict == Verdict::ok      ? Style::good
         : verdict == Verdict::wrong ? Style::bad
                                     : Style::warning;
}

Check check_in(const Query& query, const Report& report) {
  Check found{query.launch, report.verdict.value(), report.basis, report.faults,
              {},           report.unknown_reason,  report.cure};
  found.launch.grid = report.grid;
  return found;
}

void print_remarks(const Printer& printer, const std::vector<Remark>& remarks) {
  for (const Remark& remark : remarks) {
    printer.paragraph(fmt::format("{:6} ", remark.label + ":"), remark.text, remark.style);
  }
}

void add_remarks(charts::Page& page, const std::vector<Remark>& remarks) {
  for (const Remark& remark : remarks) {
    page.remark(remark.label, remark.text, remark.style);
  }
}

void offer_cure(charts::Page& page, const Check& found) {
  if (found.cure) {
    page.offer(describe_cure(found.launch, *found.cure),
               changes_between(found.launch, *found.cure));
  }
}

void write_launch(JsonWriter& json, const Launch& launch) {
  json.field("block", launch.block);
  json.field("grid", launch.grid);
  json.field("dynamic_smem", total_bytes(launch.dynamic_shared, volume(launch.block)));
}

void write_faults(JsonWriter& json, const std::vector<Fault>& faults) {
  json.objects("faults", faults, [&](const Fault& fault) {
    json.field("code", fault.code);
    json.field("message", fault.message);
    json.field("file", fault.file);
    json.field("line", fault.line);
    const auto write_line = [&](const SourceLine& where) {
      json.field("file", where.file);
      json.field("line", where.line);
    };
    json.optional_object("call", fault.call, write_line);
    json.optional_object("other", fault.other, write_line);
  });
}

}  // namespace smfit
