// For a face that shows a question as fields: what a file offers to pick, and the values that it
// and an answer give to the options. Link smfit::ask.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <smfit/ask.hpp>

namespace smfit {

/// By option, without its dashes, as it would be typed. An empty value stands for none.
using OptionValues = std::map<std::string, std::string>;

/// A kernel, or one of its launches. Its label and details tell it from the others.
struct ListedChoice {
  std::string pattern;  ///< for KernelOptions
  std::string label;
  /// The one that it ran on; or its architecture, if the GPU at hand cannot load it.
  std::string gpu;
  bool has_launch = false;  ///< from a profile
  std::optional<int> nth;   ///< for KernelOptions, where the pattern is not enough
  CompiledKernel kernel;
  std::string details;
  /// What is most worth fixing; empty if nothing is.
  std::string finding;
  std::optional<Verdict>
      verdict;  ///< wrong for one that cannot run; a CheckQuestion gives the rest
  bool has_code = false;
  /// The inputs that tell of it. The first gave its figures.
  std::vector<std::string> files;
  std::string resources_file;  ///< the one that gave its registers and shared memory
  OptionValues stated;
  /// What to change for the launch that `smfit tune` found best.
  OptionValues best;
  /// If a profile names no GPU, those that have its SM count.
  std::vector<std::string> likely_gpus;
};

struct KernelListing {
  std::vector<ListedChoice> choices;  ///< the most worth fixing first
  std::vector<std::string> warnings;

  /// The one that these KernelOptions pick; absent if none or several match.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& pattern,
                                                std::optional<int> nth) const;
};

/// Of a kernel that was built for several targets, it gives the build that the GPU would get.
[[nodiscard]] KernelListing list_kernels(const std::vector<Input>& inputs,
                                         const std::optional<Device>& gpu_at_hand,
                                         const Environment& environment);

/// What the answer rests on, in the form of ListedChoice::stated.
[[nodiscard]] OptionValues values_used(const QueryResult& result);
[[nodiscard]] OptionValues values_used(const CheckResult& result);
[[nodiscard]] OptionValues values_used(const RecommendResult& result);

/// What a query about the first candidate needs, beyond the question's own options.
[[nodiscard]] OptionValues values_advised(const RecommendAnswer& answer);

/// The style sheet that each document of to_html holds.
[[nodiscard]] std::string html_style();

}  // namespace smfit
