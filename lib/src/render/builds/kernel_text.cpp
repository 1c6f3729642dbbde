#include "render/builds/kernel_text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.hpp"

namespace smfit {
namespace {

template <class Item, class Print>
void print_first(const Printer& printer, const std::vector<Item>& items, const Print& print) {
  if (items.empty()) {
    return;
  }
  printer.line();
  const std::size_t shown = std::min(items.size(), printer.layout.rows());
  std::for_each_n(items.begin(), shown, print);
  if (shown < items.size()) {
    printer.line(fmt::format("and {} more; --all lists them", items.size() - shown), Style::dim);
  }
}

}  // namespace

std::string spill_label(const CompiledKernel& kernel) {
  if (kernel.spills != true) {
    return kernel.spills ? "0" : "?";
  }
  return kernel.spill_store_bytes
             ? fmt::format("{}/{}", *kernel.spill_store_bytes, kernel.spill_load_bytes.value_or(0))
             : "yes";
}

std::string stack_label(const CompiledKernel& kernel) {
  if (kernel.stack_bytes) {
    return text::number(*kernel.stack_bytes);
  }
  return kernel.stack_unknown ? "unbounded" : "?";
}

std::string violation_line(const Violation& violation, const TextLayout& layout) {
  const CompiledKernel& kernel = violation.kernel;
  return fmt::format("{} ({}{}): {}", inspect::kernel_label(kernel, layout.whole_names),
                     inspect::target_label(kernel),
                     kernel.member.empty() ? "" : ", " + kernel.member, violation.message);
}

void print_violations(const Printer& printer, const std::vector<Violation>& violations) {
  print_first(printer, violations, [&](const Violation& violation) {
    printer.paragraph("over budget: ", violation_line(violation, printer.layout), Style::bad);
  });
}

void print_input_warnings(const Printer& printer, const std::vector<InputWarning>& warnings) {
  print_first(printer, warnings, [&](const InputWarning& warning) {
    printer.paragraph("warning: ", warning_line(warning), Style::warning);
  });
}

}  // namespace smfit
