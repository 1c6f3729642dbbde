#include "tune/patch/patch.hpp"

#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tune/patch/edits.hpp"
#include "tune/patch/unified_diff.hpp"

namespace smfit::tuning {
namespace {

using EditsByFile = std::map<std::string, std::vector<Edit>>;

class Patcher {
 public:
  explicit Patcher(const std::string& gpu) : gpu_(text::printable(gpu)) {}

  /// Throws InputError, and then adds nothing.
  void add(const TunedRule& rule) {
    EditsByFile edits = edits_;
    for (const LaunchSite& site : rule.launch ? rule.sites : std::vector{rule.definition}) {
      if (!site.file || !site.line) {
        throw InputError("the program has no line for it; build it with -g");
      }
      located(fmt::format("{}:{}", *site.file, *site.line), [&] {
        const Source& source = source_at(*site.file, rule.kernels.at(0).profile.value().module);
        std::vector<Edit>& own = edits[*site.file];
        const Edit edit = edit_for(rule, source, *site.line, own);
        // One launch over several lines may be several sites.
        const auto other = std::ranges::find_if(own, [&](const Edit& one) {
          return one.begin == edit.begin || (one.begin < edit.end && edit.begin < one.end);
        });
        if (other == own.end()) {
          own.push_back(edit);
        } else if (other - own.begin() < std::ssize(edits_[*site.file])) {
          throw InputError("another change is made to the same launch");
        }
      });
    }
    edits_ = std::move(edits);
  }

  [[nodiscard]] std::string diff() const {
    std::string all;
    for (const auto& [path, edits] : edits_) {
      all += edits.empty() ? "" : unified_diff(path, sources_.at(path).content(), edits);
    }
    return all;
  }

 private:
  const Source& source_at(const std::string& path, const std::string& binary) {
    namespace fs = std::filesystem;
    constexpr std::size_t most_bytes = 16 << 20;  // docs/tune.md states it
    if (fs::path(path).is_absolute() || path.starts_with("../")) {
      throw InputError(
          "the file is not below the current directory, which a patch cannot leave. If it is "
          "yours, run smfit from a folder above it");
    }
    if (path != text::printable(path) || path.find_first_of("\"\\") != std::string::npos) {
      throw InputError("a patch cannot name this file");
    }
    if (!sources_.contains(path)) {
      sources_.emplace(path, read_file(path, most_bytes));
    }
    if (std::error_code error;
        fs::last_write_time(path, error) > fs::last_write_time(binary, error)) {
      throw InputError("the file has changed since the program was built; build it again");
    }
    return sources_.at(path);
  }

  [[nodiscard]] Edit edit_for(const TunedRule& rule, const Source& source, int line,
                              const std::vector<Edit>& earlier) const {
    if (!rule.launch) {
      return bound_edit(source, line, rule);
    }
    const auto is_taken = [&](const std::string& suffix) {
      const auto has_it = [&](const std::string& code) {
        return std::ranges::any_of(
            std::array{"grid", "block", "shared_bytes"}, [&](const char* name) {
              return text::contains(code, fmt::format("tuned_{}{}", name, suffix));
            });
      };
      return has_it(source.content()) || std::ranges::any_of(earlier, has_it, &Edit::text);
    };
    std::string suffix;
    for (int number = 2; is_taken(suffix); ++number) {
      suffix = std::to_string(number);
    }
    return launch_edit(source, line, rule, suffix,
                       fmt::format("Tuned by smfit on the {}: {} at these sizes.", gpu_,
                                   rule.is_in_graph ? "faster"
                                                    : fmt::format("{:.2f}x as fast",
                                                                  rule.before_us / rule.after_us)));
  }

  std::string gpu_;
  std::map<std::string, Source> sources_;
  EditsByFile edits_;
};

}  // namespace

std::string patch_for(std::span<TunedRule> rules, const std::string& gpu) {
  Patcher patcher(gpu);
  for (TunedRule& rule : rules) {
    try {
      patcher.add(rule);
      rule.why_not_patched = "";
    } catch (const InputError& error) {
      rule.why_not_patched = error.what();
    }
  }
  return patcher.diff();
}

}  // namespace smfit::tuning
