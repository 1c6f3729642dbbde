// A recommendation in words.
#pragma once

#include "model/search/vetting.hpp"

namespace smfit::search {

/// Why the first of those offered is first.
[[nodiscard]] std::string deciding_reason(const Subject& subject, const Vetted& vetted);

/// What chiefly sets a later one behind the first.
[[nodiscard]] std::string drawback(const Request& request, const Proposal& entry,
                                   const Proposal& first);

/// Why nothing is offered.
[[nodiscard]] std::vector<Problem> obstacles(const Subject& subject, const Vetted& vetted);

void add_notes(const Subject& subject, const std::vector<Candidate>& candidates,
               std::vector<Note>& notes);

}  // namespace smfit::search
