// From a launch that is proposed for one problem, to how it follows from the old launch alone.
#pragma once

#include <smfit/launch_rule.hpp>

#include "model/search/subject.hpp"

namespace smfit::search {

/// The proposal's block, with a grid that does what the subject's old one does for any arguments.
/// So it is only shorter where each block takes more, the kernel loops, or no argument says where
/// the work ends. It has to be checked.
[[nodiscard]] Reshaping reshaping_for(const Subject& subject, const Proposal& proposal);

/// Just this launch, whatever the old grid.
[[nodiscard]] Reshaping reshaping_to(const Subject& subject, const Launch& launch);

}  // namespace smfit::search
