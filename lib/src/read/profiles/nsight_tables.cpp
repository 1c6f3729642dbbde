// A table has a row for each launch, for each metric of each launch, or for each kernel.
#include "read/profiles/nsight_tables.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace smfit::inspect {
namespace {

using Cells = std::vector<std::string>;

/// A last cell whose quote is never closed is left out.
Cells csv_cells(std::string_view line, char separator) {
  if (separator == '|') {
    line = text::trimmed(line, " |");
  }
  Cells cells;
  for (bool has_more = true; has_more;) {
    std::string cell;
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    // A doubled quote ends one quoted run and starts the next.
    while (line.starts_with('"')) {
      line.remove_prefix(1);
      if (!text::contains(line, "\"")) {
        return cells;
      }
      cell += text::take_until(line, '"');
      cell += line.starts_with('"') ? "\"" : "";
    }
    has_more = line.find(separator) != std::string_view::npos;
    cell += text::take_until(line, separator);
    cells.emplace_back(text::trimmed(cell));
  }
  return cells;
}

std::string_view take_characters(std::string_view& utf8, std::size_t count) {
  std::size_t bytes = 0;
  for (; bytes < utf8.size(); ++bytes) {
    if ((static_cast<unsigned char>(utf8[bytes]) & 0xC0) != 0x80 && count-- == 0) {
      break;
    }
  }
  return std::exchange(utf8, utf8.substr(bytes)).substr(0, bytes);
}

/// Each column starts where a run of dashes does in `rule`.
Cells aligned_cells(std::string_view line, std::string_view rule) {
  Cells cells;
  std::size_t start = rule.find("--");
  take_characters(line, start);
  while (start != std::string_view::npos) {
    const std::size_t next = rule.find('-', rule.find(' ', start));
    cells.emplace_back(text::trimmed(take_characters(line, next - start)));
    start = next;
  }
  return cells;
}

/// The heading of an aligned table is often pasted without its indent.
Cells spaced_headings(std::string_view line, std::size_t count) {
  Cells headings = text::split(text::replaced(line, "  ", "\n"), '\n');
  std::erase_if(headings,
                [](const std::string& heading) { return text::trimmed(heading).empty(); });
  headings.erase(headings.begin(),
                 headings.end() - static_cast<std::ptrdiff_t>(std::min(count, headings.size())));
  return headings;
}

/// What parts the columns, if the line is the heading of a table of kernels. A space aligns them.
std::optional<char> heading_separator(std::string_view line) {
  const bool is_trace = text::contains(line, "Reg/Trd");
  const bool is_summary = text::contains(line, "Instances") && text::contains(line, "Total Time") &&
                          text::contains(line, "Name") && !text::contains(line, "Range");
  const std::string_view known = is_trace ? "Reg/Trd" : is_summary ? "Instances" : "Kernel Name";
  const std::string_view next = text::trimmed(text::after(line, known).value_or(""), "\" ");
  if (!next.empty() && text::contains(",;\t|", next.substr(0, 1))) {
    return next[0];
  }
  return is_trace || is_summary ? std::optional(' ') : std::nullopt;
}

bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && cell[0] >= '0' && cell[0] <= '9';
}

bool is_number(std::string_view cell) {
  return starts_with_digit(cell) &&
         text::trimmed(text::plain_ascii(cell), "0123456789.,' ").empty();
}

/// Both tools print other tables among those of kernels.
bool is_other_heading(const Cells& row) {
  const auto is_known = [](const std::string& cell) {
    return cell.ends_with("Name") || cell.ends_with("ID") || cell == "Operation" || cell == "Range";
  };
  return row.size() > 2 && std::ranges::none_of(row, starts_with_digit) &&
         std::ranges::any_of(row, is_known);
}

}  // namespace

class NsightTable {
 public:
  NsightTable(const Cells& headings, LaunchTally& tally) : tally_(tally) {
    for (const std::string& heading : headings) {
      const std::size_t open = std::min(heading.find('('), heading.size());
      labels_.emplace_back(text::trimmed(text::plain_ascii(heading.substr(0, open)), "\" "));
      units_.emplace_back(text::trimmed(heading.substr(open), "() "));
      columns_.push_back(column_named(labels_.back()));
    }
    // The columns of a rule's advice come last, and only its own rows have them.
    least_cells_ = std::min(index_of("Rule Name"), labels_.size());
    while (least_cells_ > 1 && labels_[least_cells_ - 1].empty()) {
      --least_cells_;
    }
  }

  /// Returns whether it is a row, whole or cut, and no output of the program.
  bool read(const Cells& row, const ReportLine& line) {
    if (is_other_heading(row)) {
      is_in_other_table_ = true;
      return true;
    }
    const bool is_whole = row.size() >= least_cells_;
    if (is_in_other_table_) {
      // Nsight Compute goes on with its own rows, with no heading.
      if (!is_whole || !has("Process ID") || cell(row, "Process ID") != process_) {
        return false;
      }
      is_in_other_table_ = false;
    }
    if (!is_whole) {
      const bool is_cut =
          row.empty() ? !line.is_ended : is_number(row[0]) && (row.size() > 1 || !line.is_ended);
      if (is_cut) {
        tally_.add_cut_row(line.number);
      }
      return is_cut;
    }
    if (std::ranges::any_of(row, starts_with_digit)) {
      read_figures(row);
    } else if (has("ID") && !std::ranges::all_of(row, &std::string::empty)) {
      units_ = row;  // as the raw page has them
    }
    return true;
  }

  void finish_launch() {
    if (!figures_.empty()) {
      tally_.add(figures_);
    }
    figures_.clear();
  }

 private:
  [[nodiscard]] std::size_t index_of(std::string_view label) const {
    return static_cast<std::size_t>(std::ranges::find(labels_, label) - labels_.begin());
  }
  [[nodiscard]] bool has(std::string_view label) const { return index_of(label) < labels_.size(); }
  [[nodiscard]] std::string cell(const Cells& row, std::string_view label) const {
    const std::size_t index = index_of(label);
    return index < std::min(labels_.size(), row.size()) ? row[index] : std::string();
  }

  void read_figures(const Cells& row) {
    if (has("GrdX") && cell(row, "GrdX").empty() && cell(row, "Reg/Trd").empty()) {
      return;  // a copy
    }
    if (!has("Metric Name")) {
      add_columns(row);
      finish_launch();
      return;
    }
    process_ = cell(row, "Process ID");
    std::string launch = process_;
    for (const char* label : {"ID", "Device", "Kernel Name", "Block Size", "Grid Size"}) {
      launch += ',' + cell(row, label);
    }
    if (launch != launch_) {
      finish_launch();
      launch_ = launch;
      add_columns(row);
    }
    // Under --print-metric-name label-name, the name follows in brackets.
    const std::string metric = cell(row, "Metric Name");
    if (const std::optional<Column> column = column_named(metric.substr(0, metric.find(" (")));
        column && cell(row, "Body Item Label").empty()) {
      const char* const of_summary = column == Column::duration ? "Average" : "Maximum";
      figures_[*column] = {cell(row, "Metric Value") + cell(row, of_summary),
                           cell(row, "Metric Unit")};
    }
  }

  void add_columns(const Cells& row) {
    for (std::size_t index = 0; index < std::min(row.size(), columns_.size()); ++index) {
      std::optional<Column> column = columns_[index];
      if (row[index].starts_with('(') &&
          (column == Column::block_size || column == Column::grid_size)) {
        column = column == Column::block_size ? Column::block : Column::grid;
      }
      if (column) {
        figures_[*column] = {row[index], index < units_.size() ? units_[index] : ""};
      }
    }
  }

  LaunchTally& tally_;
  Cells labels_;
  Cells units_;
  std::vector<std::optional<Column>> columns_;
  std::size_t least_cells_ = 0;
  bool is_in_other_table_ = false;
  std::string process_;
  std::string launch_;
  LaunchFigures figures_;
};

NsightTables::NsightTables(LaunchTally& tally) : tally_(tally) {}
NsightTables::~NsightTables() = default;

void NsightTables::finish() {
  if (table_) {
    table_->finish_launch();
  }
  table_.reset();
}

bool NsightTables::read(const ReportLine& line) {
  if (const std::optional<char> separator = heading_separator(line.text)) {
    finish();
    separator_ = *separator;
    aligned_heading_ = separator_ == ' ' ? line.text : "";
    if (separator_ != ' ') {
      table_ = std::make_unique<NsightTable>(csv_cells(line.text, separator_), tally_);
    }
    return true;
  }
  if (const std::string heading = std::exchange(aligned_heading_, {});
      !heading.empty() && text::contains(line.text, "--")) {
    rule_ = line.text;
    table_ = std::make_unique<NsightTable>(
        spaced_headings(heading, aligned_cells(rule_, rule_).size()), tally_);
    return true;
  }
  if (!table_ || separator_ != ' ') {
    return table_ && table_->read(csv_cells(line.text, separator_), line);
  }
  Cells row = aligned_cells(line.text, rule_);
  if (text::trimmed(line.text).empty()) {
    finish();
  }
  if (!table_ || !is_number(row[0])) {
    return false;
  }
  // The name comes last. A whole row can lack it, but not the figure before it.
  if (row.size() > 2 && row.back().empty() && (row.rbegin()[1].empty() || !line.is_ended)) {
    row.pop_back();
  }
  return table_->read(row, line);
}

}  // namespace smfit::inspect
