#include "render/charts/markup.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "render/json.hpp"
#include "support/text.hpp"

namespace smfit::charts {

std::string escaped(std::string_view text) {
  // A chart has hundreds of labels, nearly all of them plain.
  const bool is_plain =
      std::ranges::all_of(text, [](char one) { return one >= ' ' && one <= '~'; });
  std::string safe;
  safe.reserve(text.size());
  for (const char letter : is_plain ? std::string(text) : valid_utf8(text::printable(text))) {
    switch (letter) {
      case '&': safe += "&amp;"; break;
      case '<': safe += "&lt;"; break;
      case '>': safe += "&gt;"; break;
      case '"': safe += "&quot;"; break;
      default: safe += letter;
    }
  }
  return safe;
}

std::string setting_attribute(const OptionValues& values) {
  std::string setting;
  for (const auto& [option, value] : values) {
    setting.append(setting.empty() ? "" : "&").append(option).append("=").append(value);
  }
  return setting.empty() ? "" : fmt::format(R"( data-set="{}")", escaped(setting));
}

// The series colours are Okabe and Ito's, which colour-blind readers can tell apart.
std::string_view chart_style() {
  return R"(
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #59636e; --rule: #dde1e6;
  --bad: #c4320a; --good: #116b3a; --doubt: #8a5a00;
  --s0: #0072b2; --s1: #d55e00; --s2: #009e73; --s3: #cc79a7; --s4: #b87f00; --s5: #56b4e9; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #14181d; --ink: #e6e9ed; --faint: #9ba5b0; --rule: #333b44;
    --bad: #ff8a65; --good: #5fd08d; --doubt: #f0c04a;
    --s0: #56b4e9; --s1: #f08040; --s2: #2ec499; --s3: #dd93bd; --s4: #f0e442; --s5: #8f9dff; }
}
svg { font: 13px system-ui, sans-serif; }
svg text { fill: var(--faint); }
svg .title { fill: var(--ink); font-weight: 600; font-size: 14px; }
.paper { fill: var(--paper); } .rule { stroke: var(--rule); } .key { color: var(--faint); }
.s0 { color: var(--s0); } .s1 { color: var(--s1); } .s2 { color: var(--s2); }
.s3 { color: var(--s3); } .s4 { color: var(--s4); } .s5 { color: var(--s5); }
.line { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
.s1 .line { stroke-dasharray: 7 3; } .s2 .line { stroke-dasharray: 2 3; } .s3 .line { stroke-dasharray: 9 3 2 3; }
.dot, .fill { fill: currentColor; } .empty { fill: var(--rule); }
.ring { fill: none; stroke: currentColor; stroke-width: 2.5; }
.spot { fill: currentColor; fill-opacity: 0; } .spot:hover { fill-opacity: .45; }
.cut { fill: none; stroke: var(--paper); }
)";
}

std::string svg_element(std::string_view label, double width, double height,
                        std::string_view body) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {:.0f} {:.0f}\" role=\"img\" "
      "aria-label=\"{}\">\n{}</svg>\n",
      width, height, escaped(label), body);
}

}  // namespace smfit::charts
