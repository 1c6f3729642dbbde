// The text of `cuobjdump -res-usage`.
#include <fmt/format.h>

#include <smfit/error.hpp>

#include "kernels/target.hpp"
#include "read/limits.hpp"
#include "read/log.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// `line` is "REG:17 STACK:0 SHARED:0 LOCAL:0 CONSTANT[0]:336 ...".
ListedKernel with_figures(CompiledKernel kernel, std::string_view line) {
  const auto figure = [&](std::string_view key, std::int64_t most) {
    std::string_view rest = text::after(line, key).value_or("");
    const std::optional<std::int64_t> found = text::first_number(text::take_until(rest, ' '), most);
    if (!found) {
      throw InputError(
          fmt::format("{:.80} has no figure from 0 to {} after {}", kernel.name, most, key));
    }
    return *found;
  };
  kernel.registers_per_thread = static_cast<int>(figure("REG:", max_registers));
  kernel.static_shared_bytes = figure("SHARED:", max_resource_bytes);
  kernel.local_bytes = figure("LOCAL:", max_resource_bytes);
  kernel.stack_unknown = text::contains(line, "STACK:UNKNOWN");
  if (!kernel.stack_unknown) {
    kernel.stack_bytes = figure("STACK:", max_resource_bytes);
  }
  if (kernel.stack_bytes == 0) {
    kernel.spills = false;
  }
  if (!kernel.target) {
    return {std::move(kernel), without_reserve};
  }
  if (!kernel.provisional) {
    kernel.static_shared_bytes =
        without_reserve(kernel.static_shared_bytes, kernel.target->compute_capability);
  }
  return {std::move(kernel)};
}

}  // namespace

std::optional<Listing> parse_resource_usage(std::string_view text) {
  const std::string plain = text::plain_ascii(text);
  if (!text::contains(plain, "REG:") || !text::contains(plain, " SHARED:")) {
    return std::nullopt;
  }
  Listing listing;
  CompiledKernel next{.provisional = text::contains(plain, "--compile-only")};
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view line = text::take_until(rest, '\n');
    if (const auto target = text::after(line, "arch = ")) {
      next.target = try_parse_target(text::trimmed(*target));
    } else if (const auto name = text::after(line, "Function ")) {
      next.name = text::trimmed(name->substr(0, max_name_bytes), ": ");
    } else if (const std::string_view member = text::trimmed(line, ": ");
               member.starts_with("member ")) {
      next.member = member.substr(member.find_last_of(": ") + 1);
    } else if (text::contains(line, "REG:") && text::contains(line, "CONSTANT[0]")) {
      // Only a kernel has that bank, for its parameters.
      listing.kernels.push_back(with_figures(next, line));
    } else if (text::contains(line, "REG:") && !text::contains(line, "TEXTURE:")) {
      listing.warnings.push_back(
          {InputWarningCode::truncated_log, {}, "a line is cut off; left out: " + next.name});
    }
  }
  return listing;
}

}  // namespace smfit::inspect
