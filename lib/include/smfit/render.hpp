// An answer in each form that its command offers. Users' text stays text in all of them.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include <smfit/ask.hpp>

namespace smfit {

struct TextLayout {
  bool colour = false;  ///< with a terminal's escape codes
  /// How much of a list of kernels is shown.
  int row_limit = 30;
  bool all_rows = false;
  bool whole_names = false;

  [[nodiscard]] std::size_t rows() const {
    return all_rows ? SIZE_MAX : static_cast<std::size_t>(row_limit > 1 ? row_limit : 1);
  }
};

void write_text(std::ostream& out, const QueryAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const CheckAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const RecommendAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const BoundsAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const SweepAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const PlaceAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const DevicesAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const InspectAnswer& answer, const TextLayout& layout = {});
void write_text(std::ostream& out, const DiffAnswer& answer, const TextLayout& layout = {});

void write_json(std::ostream& out, const QueryAnswer& answer);
void write_json(std::ostream& out, const CheckAnswer& answer);
void write_json(std::ostream& out, const RecommendAnswer& answer);
void write_json(std::ostream& out, const BoundsAnswer& answer);
void write_json(std::ostream& out, const SweepAnswer& answer);
void write_json(std::ostream& out, const PlaceAnswer& answer);
void write_json(std::ostream& out, const DevicesAnswer& answer);
void write_json(std::ostream& out, const InspectAnswer& answer);
void write_json(std::ostream& out, const DiffAnswer& answer);

void write_csv(std::ostream& out, const SweepAnswer& answer);
void write_markdown(std::ostream& out, const DiffAnswer& answer, const TextLayout& layout = {});
/// A device file. Throws InputError unless the answer is about one device.
void write_toml(std::ostream& out, const DevicesAnswer& answer);

/// Each is one self-contained file.
[[nodiscard]] std::string to_html(const QueryAnswer& answer);
[[nodiscard]] std::string to_html(const CheckAnswer& answer);
[[nodiscard]] std::string to_html(const RecommendAnswer& answer);
[[nodiscard]] std::string to_html(const BoundsAnswer& answer);
[[nodiscard]] std::string to_svg(const SweepAnswer& answer);

/// These ask and write at once, so that a build of any size takes little memory. The answer that
/// they return has no kernels.
InspectAnswer ask_and_write_text(std::ostream& out, const InspectQuestion& question,
                                 const Environment& environment, const TextLayout& layout = {});
InspectAnswer ask_and_write_json(std::ostream& out, const InspectQuestion& question,
                                 const Environment& environment);

/// One line of text, with control characters as \xNN so that it cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view untrusted);

}  // namespace smfit
