#include "ask/baseline.hpp"

#include <algorithm>

#include "kernels/names.hpp"
#include "read/json_fields.hpp"
#include "support/files.hpp"

namespace smfit {
namespace {

using inspect::JsonFields;

constexpr std::size_t most_baseline_bytes = 256 << 20;  // docs/check.md states it

std::string lasting_name(const std::string& kernel) {
  return inspect::without_lambda_numbers(inspect::without_build_tags(inspect::demangle(kernel)));
}

/// "argument 2" or "shared array tile". The JSON has it only in the message.
std::string memory_named_in(const std::string& message) {
  for (const std::string_view kind : {"argument ", "shared array "}) {
    if (const std::size_t start = message.find(kind); start != std::string::npos) {
      return message.substr(start, message.find_first_of(" ,.", start + kind.size()) - start);
    }
  }
  return "";
}

/// What fails without a fault to its name. Both answers are as the JSON words them.
void add_verdict_keys(const std::string& kernel, std::string_view verdict,
                      std::string_view same_result, std::vector<Baseline::Key>& keys) {
  if (verdict == "unknown" || same_result == "unknown") {
    keys.push_back({kernel, "unknown", ""});
  }
  if (verdict != "wrong" && same_result == "differs") {
    keys.push_back({kernel, "differs", ""});
  }
}

std::vector<Baseline::Key> keys_in(const JsonFields& result) {
  const std::string kernel = lasting_name(result.text("kernel"));
  std::vector<Baseline::Key> keys;
  for (const inspect::Json& entry : result.list("faults")) {
    const JsonFields fault(entry);
    keys.push_back({kernel, fault.text("code"), memory_named_in(fault.text("message"))});
  }
  for (const inspect::Json& problem : result.list("problems")) {
    keys.push_back({kernel, JsonFields(problem).text("code"), result.text("gpu")});
  }
  add_verdict_keys(kernel, result.text("verdict"), result.text("same_result"), keys);
  return keys;
}

Baseline::Key key_of(const std::string& kernel, const Fault& fault) {
  return {kernel, std::string(name(fault.code)), memory_named_in(fault.message)};
}

std::vector<Baseline::Key> keys_of(const std::string& kernel, const CheckResult& result) {
  const Check& found = result.check;
  const SameResult same = found.comparison ? found.comparison->result : SameResult::same;
  std::vector<Baseline::Key> keys;
  keys.reserve(found.faults.size() + found.problems.size());
  for (const Fault& fault : found.faults) {
    keys.push_back(key_of(kernel, fault));
  }
  for (const Problem& problem : found.problems) {
    keys.push_back({kernel, std::string(name(problem.code)), result.device.name});
  }
  add_verdict_keys(kernel, name(found.verdict), name(same), keys);
  return keys;
}

}  // namespace

Baseline::Baseline(const Input& input) {
  const std::string text =
      input.content ? *input.content : read_file(input.path, most_baseline_bytes);
  located(input.path, [&] {
    const inspect::Json document = inspect::parse_json(text, nullptr);
    const inspect::Json& results = JsonFields(document).list("results");
    if (results.empty() || !results[0].contains("size_limits")) {
      throw InputError("it is not what `smfit check --json` writes");
    }
    for (const inspect::Json& result : results) {
      std::ranges::copy(keys_in(JsonFields(result)), std::inserter(known_, known_.end()));
    }
  });
}

void Baseline::apply(const CheckQuestion& question, CheckAnswer& answer) const {
  std::set<Key> unseen = known_;
  std::set<std::string> unsettled;  // whose faults may only be out of sight
  for (CheckResult& result : answer.results) {
    const std::string kernel = lasting_name(result.kernel);
    const std::vector<Key> keys = keys_of(kernel, result);
    result.is_known =
        answer.fails(result) && !keys.empty() &&
        std::ranges::all_of(keys, [&](const Key& key) { return known_.contains(key); });
    for (Fault& fault : result.check.faults) {
      fault.is_known = known_.contains(key_of(kernel, fault));
    }
    // A report's table names only the first.
    std::ranges::stable_sort(result.check.faults, {}, &Fault::is_known);
    for (const Key& key : keys) {
      unseen.erase(key);
      if (result.check.faults.empty()) {
        unsettled.insert(key.kernel);
      }
    }
  }
  std::vector<GoneFault>& gone = answer.gone_faults.emplace();
  for (const Key& key : unseen) {
    const CompiledKernel kernel{key.kernel, key.kernel};
    const bool was_looked_for =
        (question.kernel.pattern.empty() || inspect::matches(kernel, question.kernel.pattern)) &&
        (question.exceptions.empty() || !inspect::matches_any(kernel, question.exceptions));
    if (was_looked_for && !unsettled.contains(key.kernel)) {
      gone.push_back({key.kernel, key.code});
    }
  }
}

}  // namespace smfit
