#include <algorithm>

#include "ptx/module.hpp"

namespace smfit::ptx {
namespace {

constexpr std::string_view shared_spill_pragma = "\"enable_smem_spilling\"";

struct Edit {
  std::string_view old_text;  ///< within the module's
  std::string new_text;
};

void drop_register_limits(std::string_view directive_text, std::vector<Edit>& edits) {
  Scanner scanner(directive_text);
  bool is_limit = false;
  for (std::string_view word = scanner.next(); !word.empty(); word = scanner.next()) {
    if (word[0] == '.') {
      is_limit = word == ".maxntid" || word == ".minnctapersm" || word == ".maxnctapersm" ||
                 word == ".maxnreg";
    }
    if (is_limit) {
      edits.push_back({word});
    }
  }
}

void drop_shared_spilling(std::string_view body, std::vector<Edit>& edits) {
  Scanner scanner(body);
  for (std::string_view word = scanner.next(); !word.empty(); word = scanner.next()) {
    if (word == ".pragma" && scanner.peek() == shared_spill_pragma) {
      edits.insert(edits.end(), {{word}, {scanner.next()}, {scanner.next()}});
    }
  }
}

}  // namespace

std::string isolate_kernel(const Module& module, std::string_view name,
                           const std::optional<RegisterLimit>& limit) {
  std::vector<Edit> edits;
  for (const auto& [own_name, function] : module.functions) {
    if (own_name == name && limit) {
      drop_register_limits(function.directive_text, edits);
      drop_shared_spilling(function.body, edits);
      const std::string pragma = ".pragma " + std::string(shared_spill_pragma) + ";";
      edits.push_back({{function.body.data() - 1, 1},
                       " " + limit->directives + " { " + (limit->spills_to_shared ? pragma : "")});
    } else if (own_name != name && function.is_kernel) {
      edits.push_back({function.body, "ret;"});  // ptxas would parse it, even with --entry
    }
  }
  std::ranges::sort(edits, {}, [](const Edit& edit) { return edit.old_text.data(); });
  std::string text;
  const char* kept = module.text.data();
  for (const Edit& edit : edits) {
    text.append(kept, std::to_address(edit.old_text.begin())).append(edit.new_text);
    text.append(static_cast<std::size_t>(std::ranges::count(edit.old_text, '\n')), '\n');
    kept = edit.old_text.data() + edit.old_text.size();
  }
  return text.append(kept, module.text.data() + module.text.size());
}

}  // namespace smfit::ptx
