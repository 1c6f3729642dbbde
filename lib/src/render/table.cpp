#include "render/table.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace smfit {
namespace {

std::size_t characters_in(std::string_view utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(
      utf8, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }));
}

}  // namespace

void Table::add_row(Cells cells, Style style) {
  std::ranges::transform(cells, cells.begin(), text::printable);
  cells.resize(alignments_.size());
  rows_.push_back(std::move(cells));
  styles_.push_back(style);
}

void Table::hide_empty_columns() {
  for (std::size_t column = 0; column < alignments_.size(); ++column) {
    if (std::all_of(rows_.begin() + 1, rows_.end(),
                    [&](const Cells& row) { return row[column].empty(); })) {
      rows_[0][column].clear();
    }
  }
}

void Table::print(const Printer& printer) const {
  std::vector<std::size_t> widths(alignments_.size());
  for (const Cells& row : rows_) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::max(widths[column], characters_in(row[column]));
    }
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    std::string line;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const std::string& cell = rows_[row][column];
      const std::string padding(widths[column] - characters_in(cell), ' ');
      line += widths[column] == 0 ? "" : "  ";
      line += alignments_[column] == 'r' ? padding + cell : cell + padding;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    printer.line(line, styles_[row]);
  }
}

}  // namespace smfit
