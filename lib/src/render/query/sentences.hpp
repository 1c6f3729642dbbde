// What the text and the page of `query` both say.
#pragma once

#include <smfit/render.hpp>

namespace smfit {

/// The verdict and the figures behind it, a sentence each, the most important first.
[[nodiscard]] std::vector<std::string> verdict_lines(const QueryResult& result);
/// The nearest cliffs, a sentence each.
[[nodiscard]] std::vector<std::string> cliff_lines(const QueryResult& result);

/// ", with 57 registers a thread", or nothing if it has no figures.
[[nodiscard]] std::string resources_text(const Kernel& kernel);

/// Without those that only repeat a fault.
[[nodiscard]] std::vector<Note> notes_beside_faults(const Report& report);

}  // namespace smfit
