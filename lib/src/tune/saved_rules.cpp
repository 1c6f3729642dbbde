#include "tune/saved_rules.hpp"

#include <cstring>

#include "read/profiles/recording.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::tuning {
namespace {

using inspect::Json;
using inspect::JsonFields;

Dim3 required_extents(const JsonFields& fields, const char* key, int most) {
  const std::optional<Dim3> extents = fields.extents(key, most);
  return extents ? *extents : throw InputError(fmt::format("\"{}\" must be [x, y, z]", key));
}

std::vector<std::string> names_in(const JsonFields& fields, const char* key) {
  std::vector<std::string> names;
  for (const Json& name : fields.list(key)) {
    names.push_back(name.is_string()
                        ? name.get<std::string>()
                        : throw InputError(fmt::format("\"{}\" must have names", key)));
  }
  return names;
}

LaunchRule launch_rule_in(const JsonFields& fields) {
  LaunchRule rule{{required_extents(fields, "old_block", inspect::max_extent),
                   required_extents(fields, "block", inspect::max_extent)}};
  const Json& formulas = fields.list("grid");
  if (formulas.size() != rule.reshaping.grid.size()) {
    throw InputError("\"grid\" must have a formula for each of x, y and z");
  }
  for (std::size_t axis = 0; axis < formulas.size(); ++axis) {
    const JsonFields formula(formulas[axis]);
    GridFormula& read = rule.reshaping.grid.at(axis) = {
        formula.required_count("times", INT32_MAX), formula.required_count("per", INT32_MAX),
        formula.count("fixed", INT32_MAX).value_or(0)};
    if (read.times == 0 || read.per == 0) {
      throw InputError(R"("times" and "per" must be at least 1)");
    }
  }
  if (const std::optional<int> bytes = fields.count("dynamic_smem", INT32_MAX)) {
    rule.reshaping.dynamic_shared = {fields.required_count("old_dynamic_smem", INT32_MAX), *bytes};
  }
  for (const Json& entry : fields.list("ranges")) {
    const JsonFields range(entry);
    rule.ranges.push_back({required_extents(range, "least", INT32_MAX),
                           required_extents(range, "most", INT32_MAX),
                           range.flag("proved").value_or(false)});
  }
  if (std::ranges::any_of(rule.ranges, &GridRange::is_proved) && !rule.reshaping.keeps_threads()) {
    throw InputError(
        "its grid does not keep the old threads with its block, as a proved rule must");
  }
  return rule;
}

RuledCode code_in(const JsonFields& fields, bool is_bound) {
  const auto bytes_at = [&](const char* key) {
    return inspect::bytes_of(fields.find(key) != nullptr ? *fields.find(key) : Json(),
                             fmt::format("\"{}\"", key));
  };
  RuledCode code{.variables = names_in(fields, "variables")};
  const std::vector<std::byte> hash = bytes_at("hash");
  if (hash.size() != sizeof code.device_code_hash) {
    throw InputError("\"hash\" must have 16 digits");
  }
  std::memcpy(&code.device_code_hash, hash.data(), hash.size());
  if (is_bound) {
    std::ranges::transform(bytes_at("cubin"), std::back_inserter(code.cubin),
                           [](std::byte one) { return static_cast<char>(one); });
  }
  return code;
}

TunedRule rule_in(const JsonFields& fields) {
  TunedRule rule;
  if (const Json* const launch = fields.find("launch")) {
    rule.launch = launch_rule_in(JsonFields(*launch));
  }
  for (std::string& name : names_in(fields, "kernels")) {
    rule.kernels.push_back({std::move(name)});
  }
  for (const Json& code : fields.list("codes")) {
    rule.codes.push_back(code_in(JsonFields(code), !rule.launch));
  }
  if (rule.kernels.empty() || rule.codes.size() != rule.kernels.size()) {
    throw InputError(
        R"(it needs an entry of "codes" for each of its "kernels". If an older smfit wrote it, )"
        "tune the program again");
  }
  return rule;
}

}  // namespace

TuneAnswer read_saved_rules(std::string_view json) {
  if (text::is_utf16(json)) {
    throw InputError(std::string(text::utf16_remedy));
  }
  const Json document = inspect::parse_json(json, nullptr);
  const JsonFields fields(document);
  if (fields.count("tune_version", INT32_MAX) != 1 || fields.find("rules") == nullptr ||
      fields.text("gpu").empty()) {
    throw InputError(
        "it has no rules that this smfit reads; write them with `smfit tune --json -- PROGRAM`");
  }
  TuneAnswer answer{.gpu = fields.text("gpu")};
  for (const Json& entry : fields.list("rules")) {
    answer.rules.push_back(located(fmt::format("rule {}", answer.rules.size() + 1),
                                   [&] { return rule_in(JsonFields(entry)); }));
  }
  return answer;
}

}  // namespace smfit::tuning
