// A launch that a profiler saw, as the model takes it, and what there is to say of it.
#pragma once

#include <smfit/builds.hpp>

namespace smfit {

/// Absent if the profile names none that the database has.
[[nodiscard]] std::optional<Device> profiled_gpu(const ProfiledLaunch& launch,
                                                 const DeviceDatabase& database);

/// `gpu`, with the profile's SM count if it is the same architecture and has none of its own.
[[nodiscard]] Device with_profiled_sms(Device gpu, const ProfiledLaunch& launch);

/// If the profile shows that it ran on another kind of GPU than `device`.
void add_other_gpu_note(const ProfiledLaunch& launch, const Device& device,
                        std::vector<Note>& notes);

/// The launch. Where rounding would make it too large for `arch`, it gets the least that the
/// figures allow.
[[nodiscard]] Launch launch_of(const CompiledKernel& profiled, const Architecture* arch);

/// What is worth fixing, and where the profile is unsure or disagrees.
void add_profile_notes(const ProfiledLaunch& launch, const Device& device, const Query& query,
                       const Report& report, std::vector<Note>& notes);

/// Whether the note is one of the first kind.
[[nodiscard]] bool is_worth_fixing(const Note& note);

}  // namespace smfit
