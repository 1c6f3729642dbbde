// What `smfit record` writes, and `smfit tune --json`, which holds a launch for each kernel.
#pragma once

#include <string_view>

#include "read/json_fields.hpp"
#include "read/listing.hpp"

namespace smfit::inspect {

/// For a text that is a JSON object.
[[nodiscard]] bool is_recording(std::string_view json);

/// Throws InputError, naming the launch and the key, if it is damaged or of a later version.
[[nodiscard]] Listing parse_recording(std::string_view json);

/// The keys that a launch has both in a recording and in a saved `smfit inspect --json`.
[[nodiscard]] ProfiledLaunch read_launch(const JsonFields& fields, ProfileDetail detail);

/// `what` names it in an error.
[[nodiscard]] std::vector<std::byte> bytes_of(const Json& entry, std::string_view what);

}  // namespace smfit::inspect
