// The commands that are one question of the library.
#include "commands.hpp"
#include "files.hpp"
#include "gpu/local_gpu.hpp"

namespace smfit::cli {
namespace {

template <class Question>
struct Asking {
  Question question;
  TextLayout layout;
  bool json = false;
  bool other_form = false;  ///< the command's third form on stdout: CSV, TOML or Markdown
  std::string chart_path;
};

Environment environment_of([[maybe_unused]] const Console& console) {
  Environment environment = gpu::local_environment();
#if SMFIT_WITH_INSPECT
  environment.read_kernels = kernel_reader(&console.in);
  environment.toolchain = installed_toolchain();
#endif
  return environment;
}

template <class Question>
bool run_with_page(const Asking<Question>& asking, const Console& console) {
  Question question = asking.question;
  if constexpr (std::is_same_v<Question, CheckQuestion>) {
    question.progress = [&](std::string_view step) { console.progress(step); };
  }
  const auto answer = ask(question, environment_of(console));
  if (!asking.chart_path.empty()) {
    write_file(asking.chart_path, to_html(answer), console);
  }
  show(answer, asking.json, console, asking.layout);
  return answer.ok();
}

template <class Question>
Command with_page(Command command) {
  Asking<Question>& asking = command.runs(run_with_page<Question>);
  add_options(command, asking.question);
  command.group = "Output";
  if constexpr (std::is_same_v<Question, CheckQuestion>) {
    command.flag("--all", "List every launch of a recording by itself", asking.layout.all_rows);
  }
  command.flag("--json", "Print JSON", asking.json);
  command.option("--html", "OUT", "Also write a page with charts", asking.chart_path, parse_text);
  return command;
}

bool run_sweep(const Asking<SweepQuestion>& asking, const Console& console) {
  if (asking.json && asking.other_form) {
    throw InputError("--json and --csv are two forms of output; give one of them");
  }
  const SweepAnswer answer = ask(asking.question, environment_of(console));
  if (!asking.chart_path.empty()) {
    write_file(asking.chart_path, to_svg(answer), console);
  }
  asking.other_form ? write_csv(console.out, answer) : show(answer, asking.json, console);
  return answer.ok();
}

bool run_place(const Asking<PlaceQuestion>& asking, const Console& console) {
  const PlaceAnswer answer = ask(asking.question, environment_of(console));
  show(answer, asking.json, console);
  return answer.ok();
}

bool run_devices(const Asking<DevicesQuestion>& asking, const Console& console) {
  if (asking.json && asking.other_form) {
    throw InputError("--json and --toml are two forms of output; give one of them");
  }
  const DevicesAnswer answer = ask(asking.question, environment_of(console));
  const bool as_toml = asking.other_form || (asking.question.detect && !asking.json);
  as_toml ? write_toml(console.out, answer) : show(answer, asking.json, console);
  return true;
}

template <class Answer>
bool verdict_of(const Answer& answer) {
  if (answer.undecided) {
    throw InputError(*answer.undecided);
  }
  return answer.ok();
}

bool run_inspect(const Asking<InspectQuestion>& asking, const Console& console) {
  const Environment environment = environment_of(console);
  TextLayout layout = asking.layout;
  layout.colour = console.colour;
  return verdict_of(asking.json
                        ? ask_and_write_json(console.out, asking.question, environment)
                        : ask_and_write_text(console.out, asking.question, environment, layout));
}

bool run_diff(const Asking<DiffQuestion>& asking, const Console& console) {
  if (asking.json && asking.other_form) {
    throw InputError("--json and --markdown are two forms of one result; give one of them");
  }
  const DiffAnswer answer = ask(asking.question, environment_of(console));
  asking.other_form ? write_markdown(console.out, answer, asking.layout)
                    : show(answer, asking.json, console, asking.layout);
  return verdict_of(answer);
}

template <class Question>
void add_listing_options(Command& command, Asking<Question>& asking) {
  add_options(command, asking.question);
  add_options(command, asking.layout);
  command.flag("--json", "Print JSON, with every kernel", asking.json);
}

}  // namespace

Command query_command() {
  return with_page<QueryQuestion>(
      {"query",
       "Will this launch run, how full are the SMs, and what limits it?",
       {"--gpu h100 --block 256 --regs 72 --smem 16K",
        "--gpu a100 --gpu rtx4090 --block 32x8 --problem 1920x1080"}});
}

Command check_command() {
  return with_page<CheckQuestion>(
      {"check",
       "Is this launch right, and does it give the same result as that one?",
       {"--gpu h100 --from app --kernel scale --block 1024 --grid 29 --args 120000B,30000",
        "--gpu h100 --from sum.cu --block 512 --old-block 256 --problem 1000000",
        "--from app --from run.json"}});
}

Command recommend_command() {
  return with_page<RecommendQuestion>(
      {"recommend",
       "Which block and grid for this problem?",
       {"--gpu h100 --from app --kernel blur --problem 1920x1080 --old-block 16x16",
        "--from app --from run.json --kernel blur",
        "--from blur.cu --problem 1920x1080 --args _,_,1920,1080 --measure",
        "--gpu h100 --problem 1920x1080 --regs 40",
        "--gpu a100 --grid 4096 --dyn-smem-per-thread 4 --power-of-two"}});
}

Command bounds_command() {
  return with_page<BoundsQuestion>(
      {"bounds",
       "Which __launch_bounds__ makes this kernel fastest?",
       {"--gpu h100 --from app --kernel collide --block 128",
        "--from collide.cu --block 128 --problem 2000000 --args _,_,2000000 --measure"}});
}

Command sweep_command() {
  Command command("sweep", "How does occupancy change with one quantity?",
                  {"--gpu h100 --over block --regs 72",
                   "--gpu a100 --gpu h100 --over smem --block 256 --svg smem.svg"});
  auto& asking = command.runs(run_sweep);
  add_options(command, asking.question);
  command.group = "Output";
  command.flag("--json", "Print JSON", asking.json);
  command.flag("--csv", "Print CSV", asking.other_form);
  command.option("--svg", "OUT", "Also write a chart", asking.chart_path, parse_text);
  return command;
}

Command place_command() {
  Command command("place", "Where should a read-only table live?",
                  {"--gpu h100 --bytes 16K --lanes same --order random",
                   "--gpu 8.6 --bytes 48K --lanes scattered --order random --block 128 --regs 64"});
  auto& asking = command.runs(run_place);
  add_options(command, asking.question);
  command.group = "Output";
  command.flag("--json", "Print JSON", asking.json);
  return command;
}

Command devices_command() {
  Command command("devices", "What are this GPU's limits?",
                  {"'gtx 650 ti'", "blackwell", "--detect > my-gpu.toml"});
  auto& asking = command.runs(run_devices);
  add_options(command, asking.question);
  command.group = "Options";
  command.flag("--toml", "Print the named device as such TOML", asking.other_form);
  command.flag("--json", "Print JSON", asking.json);
  return command;
}

Command inspect_command() {
  Command command("inspect", "What do my compiled kernels use, and how do they fill an SM?",
                  {"build/libgemm.so --gpu h100", "build.log --kernel 'attention_*' --block 128",
                   "~/.triton/cache", "build/ --budget budget.toml"});
  add_listing_options(command, command.runs(run_inspect));
  return command;
}

Command diff_command() {
  Command command(
      "diff", "Did a kernel lose occupancy or start to spill between two builds?",
      {"old/libgemm.so new/libgemm.so", "baseline.json build/ --budget budget.toml --markdown"});
  auto& asking = command.runs(run_diff);
  add_listing_options(command, asking);
  command.flag("--markdown", "Print Markdown for a pull request", asking.other_form);
  return command;
}

}  // namespace smfit::cli
