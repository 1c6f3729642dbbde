// One self-contained HTML page, with no script and no network use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <smfit/form.hpp>

#include "render/printer.hpp"

namespace smfit::charts {

struct Bar {
  std::string label;
  double fraction = 0;  ///< of the full width
  std::string value;
  bool stands_out = false;
};

/// Every function escapes its text.
class Page {
 public:
  explicit Page(std::string_view title);

  /// Starts a section. `kind` is its class.
  void heading(std::string_view text, std::string_view kind = "");
  /// The answer, in large type.
  void verdict(std::string_view text, bool is_good = true);
  void verdict(std::string_view text, Style style);
  void paragraph(std::string_view text);
  void remark(std::string_view label, std::string_view text, Style style);
  /// Shows nothing, but a live page makes a button of it.
  void offer(std::string_view action, const OptionValues& values);
  void code(const std::vector<std::string>& lines);
  /// The first row is the heading; a column with no heading is left out.
  void table(const std::vector<std::vector<std::string>>& rows);
  void bars(std::string_view caption, const std::vector<Bar>& bars);
  /// SVG markup, side by side where there is room.
  void figures(const std::vector<std::string>& svgs);
  void problems(const std::vector<Problem>& problems);
  void notes(const std::vector<Note>& notes);

  [[nodiscard]] std::string html() const;

 private:
  void add(std::string_view tag, std::string_view attributes, std::string_view text);

  std::string title_;
  std::string body_;
  bool has_section_ = false;
};

}  // namespace smfit::charts
