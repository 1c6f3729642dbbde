// The blocks worth weighing.
#pragma once

#include "model/search/subject.hpp"

namespace smfit::search {

/// Whether a block keeps the request's constraints on its size and width.
[[nodiscard]] bool meets_constraints(const Request& request, const Dim3& block);

enum class Breadth {
  usual,  ///< those that the code seems to allow, in the sizes that people use
  wide    ///< for when none of those is right: any shape, and sizes that divide the problem
};

/// Each keeps the request's constraints, and is one that the GPU accepts.
[[nodiscard]] std::vector<Proposal> propose(Subject& subject, Breadth breadth);

}  // namespace smfit::search
