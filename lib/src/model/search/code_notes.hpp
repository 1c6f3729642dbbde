// What a kernel's code has to say about a launch, apart from whether it is right.
#pragma once

#include "model/search/vetting.hpp"

namespace smfit::search {

/// If the code seems to allow one block only.
[[nodiscard]] std::optional<Note> fixed_block_note(const Subject& subject, const Vetted& vetted);

/// On the first of those offered.
void add_recommendation_notes(Subject& subject, const Vetted& vetted, std::vector<Note>& notes);

/// If another launch gives the same result, and should clearly take less than `relative_time` of
/// it.
[[nodiscard]] std::optional<Note> faster_launch_note(Subject& subject, const Launch& launch,
                                                     double relative_time = 1);

/// On a query's launch, which is not wrong and has a grid.
void add_query_notes(Subject& subject, const Launch& launch, bool may_change_grid,
                     std::vector<Note>& notes);

/// The arguments of the grid's dim3, in terms of `block` and the problem's size.
[[nodiscard]] std::string grid_formula(const Subject& subject);

/// What most likely keeps a launch that took so long from being faster.
[[nodiscard]] Note limit_note(Subject& subject, const Launch& launch, double time_us);

}  // namespace smfit::search
