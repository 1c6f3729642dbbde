// From a query back to the command line that asks it.
#pragma once

#include <string>
#include <vector>

#include <smfit/options.hpp>
#include <smfit/query.hpp>

namespace smfit {

/// Options to begin with, and what they already say of the kernel.
struct BaseArguments {
  std::vector<std::string> words;
  Kernel kernel;
  std::int64_t dynamic_shared_bytes = 0;
};

/// As --args takes them. An argument's own bytes have no text, and become unknown.
[[nodiscard]] std::string arguments_text(const std::vector<Argument>& arguments);

/// The arguments of smfit: "query", those of `base`, and whatever else the query says.
[[nodiscard]] std::vector<std::string> query_arguments(const BaseArguments& base,
                                                       const Query& query);

/// Likewise for "bounds", with placeholders for a file and kernel unless the query has code.
[[nodiscard]] std::vector<std::string> bounds_arguments(const BaseArguments& base,
                                                        const Query& query);

}  // namespace smfit
