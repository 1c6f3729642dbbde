#include "tune/session.hpp"

#include <numeric>
#include <sstream>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/names.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tune/sites.hpp"
#include "tune/static_runtime.hpp"

// The program carries the recorder within it, so it is found wherever smfit is.
extern "C" [[gnu::visibility("hidden")]] const char smfit_recorder_start[], smfit_recorder_end[];

namespace smfit::tuning {
namespace {

using recorder::Board;
using recorder::Row;

std::string_view recorder_image() {
#ifdef SMFIT_HAS_RECORDER
  return {static_cast<const char*>(smfit_recorder_start),
          static_cast<const char*>(smfit_recorder_end)};
#else
  throw GpuError("no usable GPU: this smfit was built without the CUDA toolkit (12.0 or later)");
#endif
}

Board& mapped_board(const MemoryFile& file) {
  void* const start =
      ftruncate(file.descriptor, sizeof(Board)) == 0
          ? mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0)
          : MAP_FAILED;
  if (start == MAP_FAILED) {
    throw InputError("cannot share memory with the program: " +
                     std::generic_category().message(errno));
  }
  return *static_cast<Board*>(start);
}

/// The first launch also pays for setting things up, which no other launch would save.
std::optional<double> total_us_of(const Row& row) {
  const double each_us = row.timed_count < 2 ? row.first_us
                                             : (row.timed_us - row.first_us) /
                                                   static_cast<double>(row.timed_count - 1);
  return row.timed_count == 0 ? std::nullopt
                              : std::optional(each_us * static_cast<double>(row.count));
}

/// Without its count and time.
CompiledKernel kernel_in(Board& board, const Row& row) {
  CompiledKernel kernel{.name = std::string(board.text(row.kernel)),
                        .registers_per_thread = row.registers,
                        .static_shared_bytes = static_cast<std::int64_t>(row.static_shared_bytes)};
  ProfiledLaunch& launch = kernel.profile.emplace(
      ProfiledLaunch{.block = row.shape.block,
                     .grid = row.shape.grid,
                     .dynamic_shared_bytes = row.shape.dynamic_shared_bytes,
                     .launches = 0,
                     .gpu_name = std::string(board.text(row.gpu)),
                     .compute_capability = ComputeCapability{row.major, row.minor},
                     .sm_count = row.sm_count,
                     .cooperative = row.is_cooperative,
                     .module = std::string(board.text(row.module)),
                     .captured = row.is_captured});
  launch.cluster = volume(row.cluster) > 0 ? std::optional(row.cluster) : std::nullopt;
  if (row.has_arguments) {
    launch.arguments.emplace();
    std::span<const std::byte> rest = board[row.arguments];
    for (const std::uint32_t size : board[row.argument_sizes]) {
      const std::span bytes = rest.first(std::min<std::size_t>(size, rest.size()));
      launch.arguments->emplace_back(bytes.begin(), bytes.end());
      rest = rest.subspan(bytes.size());
    }
  }
  for (const recorder::Span& buffer : board[row.buffers]) {
    launch.allocations.push_back({buffer.address, static_cast<std::int64_t>(buffer.bytes)});
  }
  return kernel;
}

}  // namespace

Session::Session() : recorder_(recorder_image()), board(mapped_board(board_file_)) {}

Session::~Session() {
  munmap(&board, sizeof board);
}

int Session::run(Supervisor& supervisor, Process process) {
  prepare_for_static_runtime(process.words.at(0), board);
  const char* const preloaded = std::getenv("LD_PRELOAD");
  process.variables["LD_PRELOAD"] =
      recorder_.path() + (preloaded != nullptr ? std::string(":") + preloaded : "");
  // The recorder names functions that a shell has not loaded.
  process.variables["LD_BIND_NOW"] = "";
  // AddressSanitizer would stop the program for not being loaded first.
  const char* const sanitizing = std::getenv("ASAN_OPTIONS");
  process.variables["ASAN_OPTIONS"] =
      std::string("verify_asan_link_order=0:") + (sanitizing != nullptr ? sanitizing : "");
  process.variables[recorder::board_variable] = board_file_.path();
  const int status = supervisor.run(process);
  if (board.saw_two_runtimes) {
    throw InputError(
        "the program loads the CUDA runtimes of two major versions, such as libcudart.so.12 and "
        "libcudart.so.13, and smfit can watch only one, so it was stopped. Build all its parts "
        "with one toolkit");
  }
  return status;
}

int Session::run_once(Supervisor& supervisor, const ProgramOptions& program) {
  board.most_argument_sets = recorder::most_recorded_argument_sets;
  Process process = in_view(program);
  process.input = StandardInput::own;
  process.may_leave_processes = true;
  const int status = run(supervisor, process);
  static_cast<void>(supervisor.interruption());
  return status;
}

std::vector<Recorded> Session::launches() const {
  std::vector<Recorded> found;
  std::multimap<std::string, std::pair<CompiledKernel, std::size_t>> seen;
  for (const Row& row :
       std::span(board.rows).first(std::min<std::size_t>(board.row_count, recorder::most_rows))) {
    if (!row.is_whole || row.count == 0) {
      continue;
    }
    CompiledKernel kernel = kernel_in(board, row);
    const std::string key =
        kernel.name + text::dims(kernel.profile->grid) + text::hexadecimal(board[row.arguments]);
    const auto [first, last] = seen.equal_range(key);
    auto twin =
        std::find_if(first, last, [&](const auto& entry) { return entry.second.first == kernel; });
    if (twin == last) {
      twin = seen.emplace(key, std::pair(kernel, found.size()));
      kernel.demangled = inspect::demangle(kernel.name);
      found.push_back(
          {std::move(kernel), 0, {board[row.buffers].begin(), board[row.buffers].end()}});
    }
    Recorded& recorded = found[twin->second.second];
    recorded.unlike_count += row.unlike_count;
    CallStack callers;
    for (const recorder::Caller& caller : board[row.callers]) {
      callers.push_back({std::string(board.text(caller.module)), caller.address});
    }
    recorded.callers.insert(std::move(callers));
    recorded.definition = row.definition;
    recorded.kernel.profile->launches += std::max(row.count, row.graph_count);
    recorded.graph_share_us += row.graph_share_us;
    if (const std::optional<double> time_us = total_us_of(row)) {
      recorded.kernel.profile->time_us = recorded.time_us() + *time_us;
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &Recorded::time_us);
  return found;
}

void Session::add_unseen_note(std::vector<Note>& notes) const {
  if (const std::string why = why_runtime_unseen(board); !why.empty()) {
    notes.push_back({NoteCode::unseen_work, Severity::warning, why});
  }
}

std::string Session::why_empty(int status) const {
  if (const std::string why = why_runtime_unseen(board); !why.empty()) {
    return "No launch was seen. " + why;
  }
  if (status != 0) {
    return "The program " + describe_status(status) + " before any launch was seen";
  }
  if (board.dropped_launches > 0) {
    return "No launch could be named: that takes the runtime of CUDA 12.4 or later";
  }
  constexpr std::string_view driver_remedy =
      "Launches through the driver API, as Triton's and CuPy's are, cannot be seen; smfit's Python "
      "module takes those kernels";
  return board.saw_runtime
             ? fmt::format("No launch was seen, though the program uses the CUDA runtime. {}",
                           driver_remedy)
             : fmt::format(
                   "No launch was seen, nor any use of the CUDA runtime. If the program or its "
                   "library has the static one, {}. {}",
                   stripped_runtime_remedy, driver_remedy);
}

recorder::Build post_build(Board& board, const std::string& kernel, const RuledCode& code) {
  std::vector<recorder::Slice<char>> variables;
  std::ranges::transform(code.variables, std::back_inserter(variables),
                         [&](const std::string& name) { return board.store(name); });
  return {board.store(kernel), board.store(code.cubin), board.store(variables),
          code.device_code_hash};
}

Process in_view(const ProgramOptions& program) {
  if (program.command.empty()) {
    throw InputError("name the program after --, as in -- ./app ARGS");
  }
  return {.words = program.command, .output = program.prints_to_stderr ? STDERR_FILENO : -1};
}

double time_us_of(std::span<const Recorded> launches) {
  return std::accumulate(launches.begin(), launches.end(), 0.0,
                         [](double sum, const Recorded& one) { return sum + one.time_us(); });
}

std::vector<std::vector<Recorded>> by_kernel(const std::vector<Recorded>& launches) {
  std::map<std::pair<std::string, std::string>, std::vector<Recorded>> named;
  for (const Recorded& one : launches) {
    named[{one.kernel.name, one.launch().gpu_name}].push_back(one);
  }
  std::vector<std::vector<Recorded>> kernels;
  kernels.reserve(named.size());
  for (auto& [name, own] : named) {
    kernels.push_back(std::move(own));
  }
  std::ranges::stable_sort(kernels, std::greater{}, time_us_of);
  return kernels;
}

KernelOptions as_input(std::span<const Recorded> launches) {
  RecordAnswer recording;
  std::ranges::transform(launches, std::back_inserter(recording.launches), &Recorded::kernel);
  std::ostringstream json;
  write_json(json, recording);
  return {Input{"the recording", json.str()}};
}

}  // namespace smfit::tuning

namespace smfit {

RecordAnswer ask(const RecordQuestion& question) {
  tuning::Supervisor supervisor;
  tuning::Session session;
  RecordAnswer answer{.status = session.run_once(supervisor, question.program)};
  std::vector<tuning::Recorded> launches = session.launches();
  tuning::SiteFinder().add_sites(launches);
  FileHashes hashes;
  for (const tuning::Recorded& recorded : launches) {
    ProfiledLaunch& launch = *answer.launches.emplace_back(recorded.kernel).profile;
    launch.module_hash = hashes.of(launch.module);
    answer.dropped_arguments += recorded.unlike_count;
  }
  answer.dropped_launches = session.board.dropped_launches;
  if (answer.launches.empty()) {
    answer.notes.push_back(
        {NoteCode::no_launch_seen, Severity::warning, session.why_empty(answer.status)});
  } else {
    session.add_unseen_note(answer.notes);
  }
  return answer;
}

}  // namespace smfit
