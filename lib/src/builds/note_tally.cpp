#include "builds/note_tally.hpp"

#include <fmt/format.h>

#include "builds/profiled.hpp"
#include "kernels/names.hpp"
#include "model/advice.hpp"
#include "model/notes.hpp"
#include "support/text.hpp"

namespace smfit {

void NoteTally::add(const AssessedKernel& assessed) {
  ++kernel_count_;
  const CompiledKernel& kernel = assessed.kernel;
  for (const Note& note : assessed.fit.notes) {
    if (note.code == NoteCode::spills) {  // the amounts differ, and are in the table
      add({note.code, note.severity, "Spills registers: " + spill_remedy(to_kernel(kernel))},
          kernel);
    } else if (note.code != NoteCode::tuning_hint && !is_worth_fixing(note)) {
      add(note, kernel);
    }
  }
  if (assessed.fit.occupancy && assessed.fit.block_source == LaunchSource::assumed) {
    add({NoteCode::block_assumed, Severity::info,
         fmt::format(
             "No block size is recorded, so {} is assumed; give it with --block or a budget",
             volume(assessed.fit.block))},
        kernel);
  }
}

void NoteTally::add(const Note& note, const CompiledKernel& kernel) {
  Entry& entry = entries_[{note.code, note.message}];
  if (entry.count++ == 0) {
    entry.note = note;
    entry.first_kernel = inspect::kernel_label(kernel);
  }
}

std::vector<Note> NoteTally::notes() const {
  std::vector<Note> notes;
  for (const auto& [key, entry] : entries_) {
    notes.push_back(entry.note);
    if (entry.count < kernel_count_) {
      const std::string holders =
          entry.count == 1 ? entry.first_kernel : text::count(entry.count, "kernel");
      notes.back().message.insert(0, holders + ": ");
    }
  }
  put_warnings_first(notes);
  return notes;
}

}  // namespace smfit
