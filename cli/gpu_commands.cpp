// The commands that run on a GPU of this machine.
#include "bench/report.hpp"
#include "capture/report.hpp"
#include "commands.hpp"
#include "files.hpp"
#include "module/report.hpp"

namespace smfit::cli {
namespace {

/// Runs `work`, which reports its steps to the function that it is given.
template <class Work>
auto with_progress(const Console& console, const Work& work) {
  auto result = work([&](std::string_view step) { console.progress(step); });
  console.progress("");
  return result;
}

struct ValidateOptions {
  GpuOptions gpus;
  std::vector<std::string> module_paths;
  std::string save_path;
  std::string replay_path;
  bool json = false;
};

bool run_validate(const ValidateOptions& options, const Console& console) {
  const bool replays = !options.replay_path.empty();
  if (replays && (!options.save_path.empty() || !options.gpus.names.empty())) {
    throw InputError("--replay uses no GPU, so it does not go with --save or --gpu");
  }
#if SMFIT_WITH_INSPECT
  if (!options.module_paths.empty()) {
    if (replays || !options.save_path.empty()) {
      throw InputError("--save and --replay are for smfit's own probes, not for a PATH");
    }
    const validate::ModulesAnswer answer = with_progress(console, [&](const auto& progress) {
      return validate::check_binaries(options.module_paths, options.gpus, progress);
    });
    show(answer, options.json, console);
    return answer.ok();
  }
#endif
  validate::Capture capture = with_progress(console, [&](const auto& progress) {
    return replays ? validate::load_capture(options.replay_path)
                   : validate::capture_local_gpu(options.gpus, progress);
  });
  if (!options.save_path.empty()) {
    write_file(options.save_path, to_toml(capture), console);
  }
  const validate::ValidateAnswer answer = check_capture(std::move(capture), options.gpus);
  show(answer, options.json, console);
  return answer.ok();
}

struct BenchOptions {
  bench::Selection selection;
  GpuOptions gpus;
  bool json = false;
  bool csv = false;
  std::string html_path;
};

bool run_bench(const BenchOptions& options, const Console& console) {
  if (options.json && options.csv) {
    throw InputError("--json and --csv both write to standard output; give one of them");
  }
  const bench::Result result = with_progress(console, [&](const auto& progress) {
    return run_selection(options.selection, options.gpus, progress);
  });
  if (options.csv) {
    write_csv(console.out, result);
    for (const Note& note : result.notes) {
      console.err << "smfit: " << note.message << '\n';
    }
  } else {
    show(result, options.json, console);
  }
  // Last, so that a path that cannot be written does not cost the measurements.
  if (!options.html_path.empty()) {
    write_file(options.html_path, to_html(result), console);
  }
  for (const std::string& failure : failures_in(result)) {
    console.err << "smfit: " << failure << '\n';
  }
  return result.passed();
}

void add_bench_sizes(Command& command, bench::Selection& selection) {
  command.group = "Sizes";
  command.option("--size", "DIMS", "The extents for elementwise and volume; a side for the others",
                 selection.size, parse_dims);
  command.option("--sources", "N", "The field's point sources (default 10000)", selection.sources,
                 int_from(1));
  command.option("--record-bytes", "BYTES", "The field's record for each source (default 32)",
                 selection.record_bytes, parse_bytes);
  command.option("--bytes", "BYTES", "The table's size (default 16K)", selection.table_bytes,
                 parse_bytes);
  add_lanes_option(command, selection.lanes);
  add_order_option(command, selection.order);
}

}  // namespace

Command validate_command() {
  Command command("validate", "Are the predictions true on this GPU?",
                  {"--save my-gpu.toml", "--replay my-gpu.toml"});
  ValidateOptions& options = command.runs(run_validate);
#if SMFIT_WITH_INSPECT
  command.examples.emplace_back("kernels.cubin");
  command.list("PATH", "PATH", "Check the kernels of these binaries in place of smfit's own",
               options.module_paths, parse_text);
#endif
  command.option("--save", "OUT", "Write what the GPU did to a capture", options.save_path,
                 parse_text);
  command.option("--replay", "FILE", "Check a capture, with no GPU", options.replay_path,
                 parse_text);
  command.flag("--json", "Print JSON", options.json);
  add_local_gpu_options(command, options.gpus);
  return command;
}

Command bench_command() {
  Command command(
      "bench", "How fast are the reference workloads at each launch configuration?",
      {"row-sum --size 4096", "field --record-bytes 240 --form tiled --form precomputed",
       "table --bytes 48K --lanes same --order random --json"});
  BenchOptions& options = command.runs(run_bench);
  using enum bench::WorkloadKind;
  command.choice("WORKLOAD", "Which one to run (default: all)", options.selection.workload,
                 {elementwise, field, row_sum, volume, table});
  command.list("--form", "NAME", "Only this form of the workload; repeat for more",
               options.selection.forms, parse_text);
  add_bench_sizes(command, options.selection);
  add_local_gpu_options(command, options.gpus);
  command.group = "Output";
  command.flag("--json", "Print JSON", options.json);
  command.flag("--csv", "Print CSV, one row for each form and block", options.csv);
  command.option("--html", "OUT", "Also write a page with charts", options.html_path, parse_text);
  return command;
}

}  // namespace smfit::cli
