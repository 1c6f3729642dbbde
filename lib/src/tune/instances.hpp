// A line in a template also launches instances that this run did not.
#pragma once

#include "tune/offer.hpp"

namespace smfit::tuning {

/// "ns::scan" of an instance of that template; empty for what is none.
[[nodiscard]] std::string template_of(std::string_view demangled);

/// The instances of its kernels' templates that their binaries have, that the program did not
/// launch, and for which the change is not proved.
[[nodiscard]] std::int64_t count_unchecked_instances(const Offer& offer,
                                                     std::span<const ProgramKernel> launched);

}  // namespace smfit::tuning
