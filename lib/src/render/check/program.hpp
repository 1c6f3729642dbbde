// The text of `check` for all the launches of a recording.
#pragma once

#include <smfit/ask.hpp>

#include "render/printer.hpp"

namespace smfit {

[[nodiscard]] std::string tally_of(const CheckAnswer& answer);
/// Nothing without a baseline.
void print_baseline(const Printer& printer, const CheckAnswer& answer);
void print_program(const Printer& printer, const CheckAnswer& answer, const TextLayout& layout);

}  // namespace smfit
