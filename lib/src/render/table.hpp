#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "render/printer.hpp"

namespace smfit {

/// Text in aligned columns, indented by two spaces.
class Table {
 public:
  using Cells = std::vector<std::string>;

  /// One letter a column: l or r.
  explicit Table(std::string_view alignments) : alignments_(alignments) {}

  void add_heading(Cells cells) { add_row(std::move(cells), Style::dim); }
  void add_row(Cells cells, Style style = Style::plain);
  /// Clears the heading of each column that has nothing under it, which then takes no room.
  void hide_empty_columns();

  /// The heading too.
  [[nodiscard]] const std::vector<Cells>& rows() const { return rows_; }
  void print(const Printer& printer) const;

 private:
  std::string alignments_;
  std::vector<Cells> rows_;
  std::vector<Style> styles_;  ///< of each row
};

}  // namespace smfit
