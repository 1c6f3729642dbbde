#include "render/query/sentences.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "model/advice.hpp"
#include "model/resources.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

std::string occupancy_line(const Occupancy& filled) {
  return fmt::format("Occupancy {}: {}, {} of {} warps per SM, limited by {}",
                     text::percent(filled.fraction()), text::count(filled.blocks_per_sm, "block"),
                     filled.warps_per_sm, filled.max_warps_per_sm, limiter_text(filled.limits));
}

std::string wave_line(const Report& report) {
  const std::int64_t blocks = *report.max_cooperative_grid;
  const int warps_per_block = report.occupancy.warps_per_sm / report.occupancy.blocks_per_sm;
  const std::string clusters =
      report.max_active_clusters ? text::count(*report.max_active_clusters, "cluster") + ", " : "";
  return fmt::format("The GPU holds {}{} ({}) at once", clusters, text::count(blocks, "block"),
                     text::count(blocks * warps_per_block, "warp"));
}

std::string waves_text(double waves) {
  const double beyond = waves - std::floor(waves);
  if (beyond >= 0.005) {
    return fmt::format("{:.2f} waves", waves);
  }
  return fmt::format("{}{:.0f} wave{}", beyond > 0 ? "just over " : "", waves,
                     waves < 2 ? "" : "s");
}

std::string grid_line(const QueryResult& result) {
  const Report& report = result.report;
  std::string line = fmt::format("Grid {}: {}", text::dims(*report.grid),
                                 text::count(volume(*report.grid), "block"));
  if (report.waves) {
    line += *report.waves < 1 ? fmt::format(", {} of one wave", text::percent(*report.waves))
                              : " in " + waves_text(*report.waves);
  }
  if (report.coverage && result.query.launch.grid &&
      (report.coverage < 1 || report.verdict != Verdict::unknown)) {
    line += fmt::format(", covering {} of the problem", text::percent(*report.coverage));
  }
  if (report.useful_thread_fraction) {
    line +=
        fmt::format("; {} of the threads have work", text::percent(*report.useful_thread_fraction));
  }
  return line;
}

std::string gain_line(const QueryResult& result, const Gain& gain) {
  std::vector<std::string> cuts;
  if (gain.registers_per_thread) {
    cuts.push_back(text::count(*gain.registers_per_thread, "register"));
  }
  if (gain.shared_bytes_per_block) {
    cuts.push_back(text::bytes(*gain.shared_bytes_per_block) + " of shared memory");
  }
  const std::string blocks = fmt::format("{} ({})", text::count(gain.blocks_per_sm, "block"),
                                         text::percent(gain.occupancy));
  if (gain.drastic) {
    return fmt::format("{} would take a cut to {}, so deep that spills would likely cost more",
                       blocks, text::list(cuts, "and"));
  }
  std::string line = fmt::format("{} would give {}", text::list(cuts, "and"), blocks);
  if (gain.registers_per_thread) {
    line += fmt::format(", but {} may be slower",
                        register_cap_declaration(result.query.kernel, volume(result.report.block),
                                                 gain.blocks_per_sm, *gain.registers_per_thread));
  }
  return line;
}

}  // namespace

std::vector<std::string> verdict_lines(const QueryResult& result) {
  const Report& report = result.report;
  if (!report.launchable()) {
    return {"Cannot launch: " + text::count(std::ssize(report.problems), "problem")};
  }
  std::vector<std::string> lines;
  if (report.sms_used && report.sms_used < result.device.sm_count) {
    lines.push_back(fmt::format("{} of {} SMs used", *report.sms_used, *result.device.sm_count));
  }
  lines.push_back(occupancy_line(report.occupancy));
  if (report.max_cooperative_grid) {
    lines.push_back(wave_line(report));
  }
  if (report.grid) {
    lines.push_back(grid_line(result));
  }
  return lines;
}

std::string resources_text(const Kernel& kernel) {
  std::vector<std::string> parts;
  if (kernel.registers_per_thread > 0) {
    parts.push_back(text::count(kernel.registers_per_thread, "register") + " a thread");
  }
  if (kernel.static_shared_bytes > 0) {
    parts.push_back(text::bytes(kernel.static_shared_bytes) + " of static shared memory");
  }
  return parts.empty() ? "" : ", with " + text::list(parts, "and");
}

std::vector<Note> notes_beside_faults(const Report& report) {
  std::vector<Note> notes = report.notes;
  std::erase_if(notes, [&](const Note& note) {
    return std::ranges::count(report.faults, note.message, &Fault::message) > 0;
  });
  return notes;
}

std::vector<std::string> cliff_lines(const QueryResult& result) {
  const Cliffs& cliffs = result.report.cliffs;
  std::vector<std::string> lines;

  std::string room;
  if (cliffs.spare_registers > 0) {
    room = text::count(*cliffs.spare_registers, "more register");
  }
  if (cliffs.spare_shared_bytes > 0) {
    room += fmt::format("{}{} more shared memory", room.empty() ? "" : ", ",
                        text::bytes(*cliffs.spare_shared_bytes));
    const int default_bytes = result.device.architecture.default_shared_bytes_per_block;
    const std::int64_t used_bytes = shared_bytes_of(result.query);
    if (used_bytes <= default_bytes && used_bytes + *cliffs.spare_shared_bytes > default_bytes) {
      room += " (dynamic, with an opt-in)";
    }
  }
  if (!room.empty()) {
    lines.push_back("You can add without losing a block: " + room);
  }
  if (cliffs.gain && !cliffs.gain->futile) {
    lines.push_back(gain_line(result, *cliffs.gain) +
                    (result.bounds_arguments ? ". To find out:" : ""));
  }
  return lines;
}

}  // namespace smfit
