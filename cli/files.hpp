#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "console.hpp"

namespace smfit::cli {

/// Throws InputError if writing the file would destroy an input, or one that is write-protected.
void check_output_path(const std::string& path, const std::vector<std::string>& input_paths);

/// Throws InputError if a page or chart would replace a file of another kind.
void check_chart_path(const std::string& path);

/// Throws InputError if a file could not be written there, or would replace one of another kind.
/// Those of this kind have `mark` near their start.
void check_path_of_kind(const std::string& path, std::string_view kind, std::string_view mark);

/// Replaces the file in one step, so that a failure (an InputError) leaves the old one intact.
/// A device, pipe or descriptor is added to instead.
void write_file(const std::string& path, std::string_view content);
/// Likewise, but a path that leads to one of the console's streams is written through that.
void write_file(const std::string& path, std::string_view content, const Console& console);

}  // namespace smfit::cli
