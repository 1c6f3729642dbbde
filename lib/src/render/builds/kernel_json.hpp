// The JSON that inspect, diff and validate share. read/json_input.cpp reads it back.
#pragma once

#include <optional>
#include <vector>

#include <smfit/builds.hpp>

#include "render/json.hpp"

namespace smfit {

/// The fields name, demangled, arch, file and member.
void write_kernel_identity(JsonWriter& json, const CompiledKernel& kernel);
/// The fields of one element of "kernels".
void write_assessed_kernel(JsonWriter& json, const AssessedKernel& assessed);
/// Null if there is no budget.
void write_violations(JsonWriter& json, const std::optional<std::vector<Violation>>& violations);
void write_input_warnings(JsonWriter& json, const std::vector<InputWarning>& warnings);

void write_sites(JsonWriter& json, const std::vector<LaunchSite>& sites);

/// What a recording alone has of a launch, with its keys.
void write_recorded(JsonWriter& json, const ProfiledLaunch& launch);

}  // namespace smfit
