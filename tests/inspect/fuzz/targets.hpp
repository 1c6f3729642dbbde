// One fuzz target for each parser. Whatever the input, a target returns: a refusal is an
// InputError, which it swallows.
#pragma once

#include <string_view>

namespace smfit::fuzz {

/// Archives, host ELF files, fat binaries and their compression.
void binary(std::string_view data);
void cubin(std::string_view data);
void log(std::string_view data);
/// Saved `inspect --json`, and Triton's metadata.
void json(std::string_view data);
void budget(std::string_view data);
/// Reads the first kernel of a PTX module, checks launches of it, and recommends one.
void ptx(std::string_view data);
/// Profiles, traces, and the output of cuobjdump and deviceQuery.
void report(std::string_view data);
/// What `smfit record` writes.
void recording(std::string_view data);

}  // namespace smfit::fuzz
