// The checker's findings, as every command that shows them says them.
#pragma once

#include <smfit/check.hpp>

#include "render/charts/page.hpp"
#include "render/json.hpp"
#include "render/printer.hpp"

namespace smfit {

/// "block 32x8, grid 60x135"
[[nodiscard]] std::string launch_text(const Launch& launch);
/// "at main.cu:63 and in step"
[[nodiscard]] std::string sites_text(std::span<const LaunchSite> sites);

[[nodiscard]] std::string heading_of(const CheckResult& result);
/// Each with its label, such as "fault" or "cure".
struct Remark {
  std::string label;
  std::string text;
  Style style = Style::plain;
};
[[nodiscard]] std::vector<Remark> remarks_on(const std::vector<Fault>& faults);
/// The faults and their cure, or why the verdict is unknown.
[[nodiscard]] std::vector<Remark> remarks_on(const Check& found);
/// The nearest first.
[[nodiscard]] std::vector<Remark> remarks_on_sizes(const Check& found);
/// It is no matter of overflow, which only very large sizes reach.
[[nodiscard]] bool is_near(const SizeLimit& limit);

[[nodiscard]] std::string verdict_text(const Check& found);
[[nodiscard]] Style style_of(Verdict verdict);

/// What a query's report has of the checker's.
[[nodiscard]] Check check_in(const Query& query, const Report& report);

void print_remarks(const Printer& printer, const std::vector<Remark>& remarks);
void add_remarks(charts::Page& page, const std::vector<Remark>& remarks);
void offer_cure(charts::Page& page, const Check& found);

/// The fields block, grid and dynamic_smem.
void write_launch(JsonWriter& json, const Launch& launch);
void write_faults(JsonWriter& json, const std::vector<Fault>& faults);

}  // namespace smfit
