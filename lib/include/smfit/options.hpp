// A question's options as people type them. Each is declared once, here, and a face makes its
// parsing, help and completion from the list. Bad text throws InputError.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/render.hpp>

namespace smfit {

[[nodiscard]] std::int64_t parse_whole(std::string_view text, std::int64_t least,
                                       std::int64_t most);

/// A parser of whole numbers in a range.
[[nodiscard]] inline auto int_from(int least, int most = INT32_MAX) {
  return [=](std::string_view text) { return static_cast<int>(parse_whole(text, least, most)); };
}

/// "4096", "0xc400", "16K", "1.5 MiB". K, KB and KiB mean 1,024, and Nsight's Kbyte 1,000.
[[nodiscard]] std::int64_t parse_bytes(std::string_view text);
/// Likewise, if K and KB meant 1,000.
[[nodiscard]] std::int64_t parse_bytes_in_thousands(std::string_view text);
/// "256", "32x8", "32,8,1" or "(32, 8, 1)".
[[nodiscard]] Dim3 parse_dims(std::string_view text);
/// Likewise, but with zeros too: an empty input gives such a grid, and `check` judges it.
[[nodiscard]] Dim3 parse_grid(std::string_view text);
/// "_,64MiB,4000,0.5"
[[nodiscard]] std::vector<Argument> parse_kernel_arguments(std::string_view text);
/// Any text but the empty one.
[[nodiscard]] std::string parse_text(const std::string& text);
/// The position of the text in "a|b|c".
[[nodiscard]] std::size_t parse_choice(std::string_view text, std::string_view choices);

/// For "did you mean": the one of `known` that is most like `typed`.
[[nodiscard]] std::string nearest_word(const std::vector<std::string_view>& known,
                                       std::string_view typed);

/// "smfit" and the arguments, quoted for a POSIX shell.
[[nodiscard]] std::string command_line(const std::vector<std::string>& arguments);

/// As the options take them.
[[nodiscard]] std::string_view name(CachePreference preference);
[[nodiscard]] std::string_view name(PartitionedCaching caching);
[[nodiscard]] std::string_view name(Objective objective);
[[nodiscard]] std::string_view name(SweepAxis axis);

struct Option {
  /// "--block", or for a positional argument "PATH".
  std::string name;
  /// Empty for a flag. FILE and PATH are files to read, OUT one to write, GPU a device's name, and
  /// a|b|c a choice.
  std::string value_name;
  std::string help;
  /// Called for each value, and for a flag with any text.
  std::function<void(const std::string&)> set;
  bool repeatable = false;
  bool required = false;
  std::string group;  ///< the heading that help lists it under
};

/// A value for an option, from a face that has no command line.
struct Setting {
  const Option* option = nullptr;
  std::string text;
};

/// Its options write to the targets that they were given, which must outlive it.
struct OptionList {
  std::vector<Option> options;
  std::string group = "Options";  ///< for options added from now on

  Option& option(std::string name, std::string value_name, std::string help,
                 std::function<void(const std::string&)> set);
  void flag(std::string name, std::string help, bool& target);

  /// Sets each in turn. Throws InputError, naming the option, if one is bad or a required one
  /// missing.
  void apply(const std::vector<Setting>& settings) const;

  /// An option whose value, read by `parse`, goes to `target`.
  template <class Target, class Parse>
  Option& option(const char* name, const std::string& value_name, const char* help, Target& target,
                 Parse parse) {
    return option(
        name, value_name, help,
        [&target, parse = std::move(parse)](const std::string& text) { target = parse(text); });
  }

  /// An option that can be repeated, each time adding to `targets`.
  template <class Value, class Parse>
  Option& list(const char* name, const char* value_name, const char* help,
               std::vector<Value>& targets, Parse parse) {
    Option& added = option(name, value_name, help, [&targets, parse](const std::string& text) {
      targets.push_back(parse(text));
    });
    added.repeatable = true;
    return added;
  }

  /// An option that takes the name() of one of `values`.
  template <class Target, class Value>
  Option& choice(const char* option_name, const char* help, Target& target,
                 std::initializer_list<Value> values) {
    std::string choices;
    for (const Value value : values) {
      choices.append(choices.empty() ? "" : "|").append(name(value));
    }
    return option(option_name, choices, help, target,
                  [choices, listed = std::vector(values)](std::string_view text) {
                    return listed.at(parse_choice(text, choices));
                  });
  }
};

void add_options(OptionList& list, QueryQuestion& question);
void add_options(OptionList& list, CheckQuestion& question);
void add_options(OptionList& list, SweepQuestion& question);
void add_options(OptionList& list, PlaceQuestion& question);
void add_options(OptionList& list, RecommendQuestion& question);
void add_options(OptionList& list, BoundsQuestion& question);
void add_options(OptionList& list, DevicesQuestion& question);
void add_options(OptionList& list, InspectQuestion& question);
void add_options(OptionList& list, DiffQuestion& question);
void add_options(OptionList& list, TextLayout& layout);
/// For a command that runs on a GPU of this machine: --gpu and --devices.
void add_local_gpu_options(OptionList& list, GpuOptions& gpus);

/// --lanes and --order. `Target` is the enum, or an optional one.
template <class Target>
Option& add_lanes_option(OptionList& list, Target& lanes) {
  return list.choice("--lanes", "The entries that one warp reads at once", lanes,
                     {Lanes::same, Lanes::consecutive, Lanes::scattered});
}
template <class Target>
Option& add_order_option(OptionList& list, Target& order) {
  return list.choice("--order", "How those reads move over time", order,
                     {Order::sequential, Order::random});
}

}  // namespace smfit
