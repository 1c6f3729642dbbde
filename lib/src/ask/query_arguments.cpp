#include "ask/query_arguments.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include <smfit/options.hpp>

#include "support/text.hpp"

namespace smfit {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:+,";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) {
    return word;
  }
  return "'" + text::replaced(word, "'", "'\\''") + "'";
}

}  // namespace

std::string arguments_text(const std::vector<Argument>& arguments) {
  std::vector<std::string> words;
  for (const Argument& argument : arguments) {
    if (const auto* typed = std::get_if<TypedNumber>(&argument)) {
      words.push_back(fmt::format(
          "{}{}{}", std::visit([](auto number) { return fmt::to_string(number); }, typed->value),
          typed->value.index() == 0 ? 'i' : 'f', 8 * typed->bytes));
      continue;
    }
    const auto* whole = std::get_if<std::int64_t>(&argument);
    const auto* real = std::get_if<double>(&argument);
    const auto* buffer = std::get_if<Buffer>(&argument);
    words.push_back(whole != nullptr    ? std::to_string(*whole)
                    : real != nullptr   ? fmt::format("{:#}", *real)
                    : buffer != nullptr ? fmt::format("{}B", buffer->bytes)
                                        : "_");
  }
  return fmt::format("{}", fmt::join(words, ","));
}

std::vector<std::string> query_arguments(const BaseArguments& base, const Query& query) {
  std::vector<std::string> arguments{"query"};
  arguments.insert(arguments.end(), base.words.begin(), base.words.end());
  const auto flag = [&](const char* name, bool is_set) {
    if (is_set) {
      arguments.emplace_back(name);
    }
  };
  const auto dims = [&](const char* name, const std::optional<Dim3>& extents) {
    if (extents) {
      arguments.insert(arguments.end(), {name, text::dims(*extents)});
    }
  };
  const auto number = [&](const char* name, std::int64_t value, std::int64_t unless = 0) {
    if (value != unless) {
      arguments.insert(arguments.end(), {name, std::to_string(value)});
    }
  };
  const auto choice = [&](const char* option, auto value) {
    if (value != decltype(value){}) {
      arguments.insert(arguments.end(), {option, std::string(name(value))});
    }
  };

  const auto& [kernel, launch, work, code] = query;
  dims("--block", launch.block);
  dims("--grid", launch.grid);
  if (work) {
    dims("--problem", work->size);
    dims("--tile", work->tile);
    number("--threads-per-item", work->threads_per_item, 1);
    if (!work->tile && work->items_per_thread != Dim3{}) {
      dims("--items-per-thread", work->items_per_thread);
    }
  }
  dims("--cluster", launch.cluster);
  flag("--non-portable-cluster", launch.non_portable_cluster);
  flag("--cooperative", launch.cooperative);
  number("--regs", kernel.registers_per_thread, base.kernel.registers_per_thread);
  number("--smem", kernel.static_shared_bytes, base.kernel.static_shared_bytes);
  // Any of the three replaces all of the file's own figure.
  const bool grows =
      launch.dynamic_shared.bytes_per_thread > 0 || launch.dynamic_shared.bytes_per_warp > 0;
  number("--dyn-smem", launch.dynamic_shared.bytes, grows ? 0 : base.dynamic_shared_bytes);
  number("--dyn-smem-per-thread", launch.dynamic_shared.bytes_per_thread);
  number("--dyn-smem-per-warp", launch.dynamic_shared.bytes_per_warp);
  number("--barriers", kernel.barriers, base.kernel.barriers);
  number("--max-threads", kernel.max_threads_per_block, base.kernel.max_threads_per_block);
  number("--carveout", kernel.carveout_percent, default_carveout);
  choice("--cache-config", kernel.cache_preference);
  choice("--partitioned-caching", kernel.partitioned_caching);
  flag("--no-opt-in", !kernel.shared_opt_in);
  flag("--arch-specific", kernel.architecture_specific && !base.kernel.architecture_specific);
  flag("--tensor-memory", kernel.virtual_resources > base.kernel.virtual_resources);
  return arguments;
}

std::vector<std::string> bounds_arguments(const BaseArguments& base, const Query& query) {
  BaseArguments named = base;
  if (!query.code.analysis) {
    named.words.erase(std::ranges::find(named.words, "--from"), named.words.end());
    named.words.insert(named.words.end(), {"--from", "FILE.cu", "--kernel", "NAME"});
  }
  named.kernel = {};  // its resources are for ptxas to say
  std::vector<std::string> arguments = query_arguments(named, {{}, query.launch, query.work});
  arguments[0] = "bounds";
  return arguments;
}

std::string command_line(const std::vector<std::string>& arguments) {
  std::string line = "smfit";
  for (const std::string& argument : arguments) {
    line += " " + shell_word(argument);
  }
  return line;
}

}  // namespace smfit
