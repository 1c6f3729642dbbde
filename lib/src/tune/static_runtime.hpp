// What smfit does before and after a run so that the recorder can redirect a static CUDA runtime.
#pragma once

#include <string>

#include "board.hpp"

namespace smfit::tuning {

/// Tells the recorder where toolkits keep their shared runtime. Throws InputError if the program
/// has kernels, and a runtime that is known not to be redirected.
void prepare_for_static_runtime(const std::string& program, recorder::Board& board);

/// Why the launches of one program or library were not seen, and the cure; empty if all were.
[[nodiscard]] std::string why_runtime_unseen(recorder::Board& board);

/// For where no runtime was seen at all.
inline constexpr std::string_view stripped_runtime_remedy =
    "neither strip it nor build it with -pg, or link it with `nvcc -cudart shared`, in CMake with "
    "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared";

}  // namespace smfit::tuning
