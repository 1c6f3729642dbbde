#include "builds/pairing.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

#include "builds/assessment.hpp"
#include "kernels/names.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

/// How many kernels a round may pair under one name. Several go worst against worst.
enum class Takes {
  any,
  as_many_on_each_side,
  one_on_each_side,
  whole_template  ///< only if none of that name is paired already, and overloads only one to one
};

/// How much of a kernel's identity must agree. Each round takes what those before it left.
struct Round {
  std::string (*name_part)(std::string_view) = nullptr;
  Takes takes = Takes::one_on_each_side;
  bool same_source = false;  ///< tells apart the static kernels of two files
  bool same_target_and_member = false;
};

std::string whole(std::string_view name) {
  return std::string(name);
}

std::string instance(std::string_view name) {
  return std::string(inspect::without_signature(name));
}

std::string function(std::string_view name) {
  return std::string(inspect::function_name(name));
}

constexpr Round rounds[] = {{whole, Takes::as_many_on_each_side, true, true},
                            {whole, Takes::any, false, true},
                            {instance, Takes::one_on_each_side, false, true},
                            {whole},
                            {instance},
                            {inspect::without_template_values, Takes::any},
                            {function, Takes::whole_template}};

struct Entry {
  const AssessedKernel* assessed = nullptr;
  bool is_new = false;
  std::string stable_name;
  bool is_paired = false;
};

/// The name, the judging GPU or architecture, and where the kernel lies.
using PairingKey =
    std::tuple<std::string, std::optional<std::size_t>, ComputeCapability, std::string>;

PairingKey key_of(const Entry& entry, const Round& round) {
  const AssessedKernel& assessed = *entry.assessed;
  const CompiledKernel& kernel = assessed.kernel;
  const ComputeCapability judged_on = assessed.fit.device->architecture.compute_capability;
  std::string place;
  if (round.same_target_and_member) {
    place = to_string(kernel.target.value_or(CodeTarget{judged_on})) + '/' + kernel.member;
  }
  if (round.same_source && kernel.profile) {
    place += '/' + text::dims(kernel.profile->block) + '/' + text::dims(kernel.profile->grid);
  } else if (round.same_source) {
    const std::string_view source = inspect::recorded_source(kernel.name);
    place += '/';
    place += source.empty() ? std::filesystem::path(kernel.file).filename().string() : source;
  }
  return {round.name_part(entry.stable_name), assessed.gpu_index, judged_on, std::move(place)};
}

std::map<PairingKey, std::vector<Entry*>> grouped(std::vector<Entry>& entries, const Round& round) {
  std::map<PairingKey, std::vector<Entry*>> groups;
  for (Entry& entry : entries) {
    if (!entry.is_paired || round.takes == Takes::whole_template) {
      groups[key_of(entry, round)].push_back(&entry);
    }
  }
  return groups;
}

Namesakes namesakes_of(const std::vector<Entry*>& group) {
  Namesakes namesakes;
  for (const Entry* entry : group) {
    if (!entry->is_paired) {
      (entry->is_new ? namesakes.after : namesakes.before).push_back(entry->assessed);
    }
  }
  return namesakes;
}

bool can_pair(const std::vector<Entry*>& group, const Namesakes& left, const Round& round) {
  const bool are_instances = std::ranges::all_of(group, [](const Entry* entry) {
    return inspect::without_signature(entry->stable_name).ends_with('>');
  });
  if (left.before.empty() || left.after.empty()) {
    return false;
  }
  switch (round.takes) {
    case Takes::any: return round.name_part == whole || are_instances;
    case Takes::as_many_on_each_side: return left.before.size() == left.after.size();
    case Takes::one_on_each_side: return group.size() == 2;
    case Takes::whole_template:
      return std::ranges::none_of(group, &Entry::is_paired) && (are_instances || group.size() == 2);
  }
  return false;
}

/// The compiler numbers a function's lambdas in order, so adding or moving one renames others.
/// Those with equal figures are paired, and if some came or went, the rest lose their numbers.
void pair_lambdas(std::vector<Entry>& entries, Pairing& pairing) {
  for (const auto& [key, group] :
       grouped(entries, {inspect::without_lambda_numbers, Takes::any, false, true})) {
    const std::string& unnumbered = std::get<0>(key);
    if (std::ranges::all_of(group, [&](Entry* one) { return one->stable_name == unnumbered; })) {
      continue;
    }
    const Namesakes all = namesakes_of(group);
    for (const bool same_number : {true, false}) {
      for (Entry* old : group) {
        const auto twin = std::ranges::find_if(group, [&](const Entry* other) {
          return !old->is_new && !old->is_paired && other->is_new && !other->is_paired &&
                 (!same_number || old->stable_name == other->stable_name) &&
                 !is_worse(*old->assessed, *other->assessed) &&
                 !is_worse(*other->assessed, *old->assessed);
        });
        if (twin != group.end()) {
          pairing.groups.push_back({{old->assessed}, {(*twin)->assessed}});
          old->is_paired = (*twin)->is_paired = true;
        }
      }
    }
    for (Entry* entry : group) {
      entry->stable_name = all.before.size() == all.after.size() ? entry->stable_name : unnumbered;
    }
  }
}

}  // namespace

Pairing pair_kernels(const std::vector<AssessedKernel>& before,
                     const std::vector<AssessedKernel>& after) {
  std::vector<Entry> entries;
  for (const auto* build : {&before, &after}) {
    for (const AssessedKernel& assessed : *build) {
      entries.push_back(
          {&assessed, build == &after, inspect::without_build_tags(assessed.kernel.demangled)});
    }
  }
  Pairing pairing;
  pair_lambdas(entries, pairing);
  for (const Round& round : rounds) {
    for (const auto& [key, group] : grouped(entries, round)) {
      Namesakes namesakes = namesakes_of(group);
      if (!can_pair(group, namesakes, round)) {
        continue;
      }
      namesakes.by_name_only = round.name_part != whole || !round.same_target_and_member;
      pairing.groups.push_back(std::move(namesakes));
      for (Entry* entry : group) {
        entry->is_paired = true;
      }
    }
  }
  for (const auto& [key, group] : grouped(entries, {instance})) {
    Namesakes left = namesakes_of(group);
    if (!left.before.empty() && !left.after.empty()) {
      pairing.ambiguous.push_back(left);
    }
    pairing.groups.push_back({std::move(left.before), {}});
    pairing.groups.push_back({{}, std::move(left.after)});
  }
  return pairing;
}

}  // namespace smfit
