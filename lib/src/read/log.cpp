#include "read/log.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "kernels/target.hpp"
#include "read/log_line.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// Lines with figures name no function. Each belongs to the function that was announced and is
/// still waiting for one, and if several are waiting, nobody can tell to which.
class AnnouncedFunctions {
 public:
  void announce(std::string_view name, std::optional<CodeTarget> target) {
    functions_.push_back({.name = std::string(name), .target = target});
    ++lines_due_;
  }

  /// Takes one line, and returns the functions that are done with.
  std::vector<CompiledKernel> take_line() {
    lines_due_ -= lines_due_ > 0 ? 1 : 0;
    return lines_due_ == 0 ? std::exchange(functions_, {}) : std::vector<CompiledKernel>();
  }

  [[nodiscard]] bool empty() const { return functions_.empty(); }
  [[nodiscard]] const std::vector<CompiledKernel>& functions() const { return functions_; }

 private:
  std::vector<CompiledKernel> functions_;
  std::size_t lines_due_ = 0;
};

/// The state of one sequence of lines: the whole log, or one MSBuild project's part.
struct LogStream {
  AnnouncedFunctions entries;
  AnnouncedFunctions frames;
  AnnouncedFunctions linked;
  std::map<std::string, LogFigures, std::less<>> frame_by_name;
  std::string last_function;

  /// ptxas follows a kernel's lines with those of each function that it calls.
  struct Caller {
    std::size_t index = 0;  ///< in the listing
    std::int64_t own_frame_bytes = 0;
  };
  std::optional<Caller> caller;
  /// The last function's figures, until the next line shows that it was not compiled by itself.
  std::optional<LogFigures> callee;
};

std::string listed_names(const std::vector<CompiledKernel>& functions) {
  constexpr std::size_t most = 5;
  std::string names;
  for (std::size_t i = 0; i < std::min(functions.size(), most); ++i) {
    names += (i == 0 ? "" : ", ") + functions[i].name;
  }
  return functions.size() > most ? fmt::format("{} and {} more", names, functions.size() - most)
                                 : names;
}

void charge_callee(CompiledKernel& kernel, std::int64_t own_frame_bytes, const LogFigures& callee) {
  if (callee.spill_store_bytes > 0 || callee.spill_load_bytes > 0) {
    kernel.spills = true;
    kernel.spill_store_bytes =
        kernel.spill_store_bytes.value_or(0) + callee.spill_store_bytes.value_or(0);
    kernel.spill_load_bytes =
        kernel.spill_load_bytes.value_or(0) + callee.spill_load_bytes.value_or(0);
  }
  // A frame that the kernel's stack leaves out is that of a function that recurses.
  if (kernel.stack_bytes && callee.frame_bytes > *kernel.stack_bytes - own_frame_bytes) {
    kernel.stack_unknown = true;
    kernel.stack_bytes.reset();
  }
}

class LogReader {
 public:
  /// `unended`: the line is the last and has no line end.
  void read(const LogLine& line, std::size_t line_number, bool unended) {
    line_number_ = line_number;
    LogStream& stream = streams_[std::string(line.project)];
    if (line.kind == LogLineKind::compile_time && std::exchange(stream.callee, {})) {
      stream.caller.reset();  // as under -rdc, where the order of functions means nothing
    } else if (line.kind != LogLineKind::other) {
      settle_callee(stream);
    }
    switch (line.kind) {
      case LogLineKind::entry:
        stream.entries.announce(line.name, line.target);
        stream.caller.reset();
        break;
      case LogLineKind::module_start: stream.caller.reset(); break;
      case LogLineKind::properties:
        (line.from_linker ? stream.linked : stream.frames).announce(line.name, line.target);
        break;
      case LogLineKind::frame: read_frame(line, stream); break;
      case LogLineKind::usage: read_usage(line, stream, unended); break;
      case LogLineKind::too_much_shared: refused_[std::string(line.name)] = line.figures; break;
      case LogLineKind::unbounded_stack: unbounded_.emplace(line.name); break;
      case LogLineKind::ignored_bound: ignored_bounds_.emplace(line.name); break;
      case LogLineKind::compile_time:
      case LogLineKind::other: break;
    }
  }

  void warn(InputWarningCode code, std::string message) {
    listing_.warnings.push_back({code, {}, std::move(message), {}});
  }

  Listing finish() && {
    for (auto& [project, stream] : streams_) {
      settle_callee(stream);
      for (const AnnouncedFunctions* waiting : {&stream.entries, &stream.linked}) {
        if (!waiting->empty()) {
          warn(InputWarningCode::truncated_log, "the log lacks a line with registers; left out: " +
                                                    listed_names(waiting->functions()));
        }
      }
    }
    const auto unnamed = std::ranges::count_if(
        listing_.kernels, [](const ListedKernel& one) { return one.kernel.name.empty(); });
    if (unnamed > 0 && unnamed < std::ssize(listing_.kernels)) {
      warn(InputWarningCode::truncated_log,
           "a line with registers follows no kernel's name, so part of the log is missing");
    }
    add_refused();
    Listing result{{}, std::move(listing_.warnings)};
    for (std::size_t i = 0; i < listing_.kernels.size(); ++i) {
      if (!superseded_.contains(i)) {
        result.kernels.push_back(std::move(listing_.kernels[i]));
      }
    }
    return result;
  }

 private:
  /// With -v, ptxas can go on to print the figures of a kernel that it has refused.
  void add_refused() {
    for (const auto& [name, figures] : refused_) {
      bool is_listed = false;
      for (const std::size_t index : compiled_by_name_[name]) {
        if (CompiledKernel& kernel = listing_.kernels[index].kernel;
            kernel.static_shared_bytes == figures.shared_bytes) {
          kernel.exceeded_shared_bytes = figures.shared_limit_bytes;
          is_listed = true;
        }
      }
      if (!is_listed) {
        listing_.kernels.push_back({{.name = name,
                                     .static_shared_bytes = figures.shared_bytes.value_or(0),
                                     .exceeded_shared_bytes = figures.shared_limit_bytes}});
      }
    }
  }

  void settle_callee(LogStream& stream) {
    if (const auto callee = std::exchange(stream.callee, {})) {
      charge_callee(listing_.kernels[stream.caller->index].kernel, stream.caller->own_frame_bytes,
                    *callee);
    }
  }

  void read_frame(const LogLine& line, LogStream& stream) {
    const std::vector<CompiledKernel> owners = stream.frames.take_line();
    if (owners.size() == 1) {
      stream.last_function = owners[0].name;
      stream.frame_by_name[owners[0].name] = line.figures;
      if (stream.caller) {
        stream.callee = line.figures;
      }
    } else if (owners.size() > 1) {
      warn(InputWarningCode::ambiguous_log,
           fmt::format("line {}: output is interleaved, so stack and spills are unknown for {}",
                       line_number_, listed_names(owners)));
    }
    if (line.figures.cut_off) {
      warn(InputWarningCode::truncated_log, fmt::format("line {} is cut off", line_number_));
    }
  }

  void read_usage(const LogLine& line, LogStream& stream, bool unended) {
    AnnouncedFunctions& waiting = line.from_linker ? stream.linked : stream.entries;
    const bool is_announced = !waiting.empty();
    stream.caller.reset();
    if (!is_announced) {  // a pasted excerpt
      waiting.announce(line.from_linker ? "" : stream.last_function, line.target);
    }
    stream.last_function.clear();
    std::vector<CompiledKernel> owners = waiting.take_line();
    if (owners.size() > 1) {
      warn(InputWarningCode::ambiguous_log,
           fmt::format("line {}: output is interleaved; left out: {}. Build with one job, or with "
                       "Ninja or make -O, which keep each command's lines together",
                       line_number_, listed_names(owners)));
    }
    if (owners.size() != 1) {
      return;
    }
    const LogFigures& figures = line.figures;
    if (figures.cut_off) {
      warn(InputWarningCode::truncated_log,
           fmt::format("line {} is cut off; left out: {}", line_number_,
                       owners[0].name.empty() ? "its kernel" : owners[0].name));
      return;
    }
    // ptxas leaves shared memory out when there is none, and prints it before constant memory.
    if (unended && !figures.shared_bytes && !figures.constant_bytes) {
      warn(InputWarningCode::truncated_log,
           fmt::format("line {} has no line end, so its shared memory may be cut off; 0 assumed",
                       line_number_));
    }
    if (const auto frame = stream.frame_by_name.find(owners[0].name);
        is_announced && !line.from_linker && frame != stream.frame_by_name.end()) {
      stream.caller = {listing_.kernels.size(), frame->second.frame_bytes.value_or(0)};
    }
    add(std::move(owners[0]), line, stream);
  }

  void add(CompiledKernel kernel, const LogLine& line, LogStream& stream) {
    const LogFigures& figures = line.figures;
    kernel.registers_per_thread = static_cast<int>(figures.registers.value_or(0));
    kernel.static_shared_bytes = figures.shared_bytes.value_or(0);
    if (figures.barriers) {
      kernel.barriers = static_cast<int>(*figures.barriers);
    }
    kernel.local_bytes = figures.local_bytes;
    kernel.stack_bytes = figures.stack_bytes;
    if (line.from_linker) {
      supersede_compiled(kernel);
    } else {
      add_frame(kernel, stream);
      compiled_by_name_[kernel.name].push_back(listing_.kernels.size());
    }
    // The warning comes just before the one target that it holds for.
    kernel.bound_ignored = ignored_bounds_.erase(kernel.name) > 0;
    // The tools print 0 for a stack that they could not bound; only their warning tells.
    kernel.stack_unknown = unbounded_.contains(kernel.name);
    if (kernel.stack_unknown) {
      kernel.stack_bytes.reset();
    }
    if (!kernel.spills && kernel.stack_bytes == 0) {
      kernel.spills = false;
    }
    const bool reserve_undecided = line.from_linker && !kernel.target;
    listing_.kernels.push_back(
        {std::move(kernel), reserve_undecided ? without_logged_reserve : nullptr});
  }

  static void add_frame(CompiledKernel& kernel, LogStream& stream) {
    const auto frame = stream.frame_by_name.extract(kernel.name);
    if (!frame) {
      return;
    }
    const LogFigures& figures = frame.mapped();
    kernel.stack_bytes = std::max(kernel.stack_bytes, figures.frame_bytes);
    kernel.spill_store_bytes = figures.spill_store_bytes;
    kernel.spill_load_bytes = figures.spill_load_bytes;
    if (figures.spill_store_bytes) {
      kernel.spills = figures.spill_store_bytes > 0 || figures.spill_load_bytes > 0;
    }
  }

  /// The linker's figures include the callees', and replace those from before the link.
  void supersede_compiled(CompiledKernel& linked) {
    std::vector<std::size_t>& compiled = compiled_by_name_[linked.name];
    if (!linked.target && !compiled.empty()) {
      // nvlink names no target when there is just one.
      linked.target = listing_.kernels[compiled.back()].kernel.target;
    }
    std::erase_if(compiled, [&](std::size_t index) {
      const CompiledKernel& earlier = listing_.kernels[index].kernel;
      if (earlier.target != linked.target) {
        return false;
      }
      if (earlier.spills == true) {
        linked.spills = true;
      }
      superseded_.insert(index);
      return true;
    });
    if (linked.target) {
      linked.static_shared_bytes =
          without_logged_reserve(linked.static_shared_bytes, linked.target->compute_capability);
    }
  }

  Listing listing_;
  std::size_t line_number_ = 0;
  std::map<std::string, LogStream> streams_;
  std::set<std::string, std::less<>> unbounded_;
  std::set<std::string, std::less<>> ignored_bounds_;
  std::map<std::string, std::vector<std::size_t>> compiled_by_name_;
  std::set<std::size_t> superseded_;
  std::map<std::string, LogFigures> refused_;
};

}  // namespace

bool names_a_compiler(std::string_view plain_text) {
  return text::contains(plain_text, "ptxas") || text::contains(plain_text, "nvlink");
}

std::optional<Listing> parse_log(std::string_view text, LogEvidence evidence) {
  const std::string plain = text::plain_ascii(text);
  if (evidence == LogEvidence::tool_heading && !names_a_compiler(plain)) {
    return std::nullopt;
  }
  LogReader reader;
  bool is_log = false;
  std::size_t line_number = 0;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view text_of_line = text::take_until(rest, '\n');
    const bool unended = rest.empty() && !plain.ends_with('\n');
    const LogLine line = located("line " + std::to_string(++line_number),
                                 [&] { return parse_log_line(text_of_line); });
    is_log |=
        line.from_tool || (evidence == LogEvidence::any_figures && line.kind != LogLineKind::other);
    reader.read(line, line_number, unended);
    // A tool's line that says nothing of use may be the start of one that would.
    if (unended && line.from_tool && line.kind == LogLineKind::other &&
        !text::contains(text_of_line, "warning")) {
      reader.warn(InputWarningCode::truncated_log, fmt::format("line {} is cut off", line_number));
    }
  }
  return is_log ? std::optional(std::move(reader).finish()) : std::nullopt;
}

}  // namespace smfit::inspect
