// Recognises the plain grid-stride loop. It never guesses: any other form is not one.
#pragma once

#include <span>

#include "code/polynomial.hpp"
#include "ir/flow.hpp"

namespace smfit::ptx {

struct IndexUse {
  std::size_t pc = 0;
  Polynomial value;
  bool is_result = false;  ///< in a register that has other values too; otherwise it is a source
};

/// See ShapeUse. `uses` are all by which the kernel learns of its launch along x.
[[nodiscard]] bool is_one_stride_loop(const Program& program, const Flow& flow,
                                      std::span<const IndexUse> uses);

}  // namespace smfit::ptx
