// Every command that needs no GPU, as a typed question and its answer. Link smfit::ask.
// <smfit/render.hpp> shows an answer, and docs/cli.md describes the option behind each field.
//
//   const smfit::QueryAnswer answer = smfit::ask(smfit::QueryQuestion{
//       .gpus = {.names = {"h100"}}, .kernel = {.registers = 72}, .launch = {.block = {{256}}}});
//
// A question that makes no sense throws InputError. An answer's ok() is false where the command
// exits with 1.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <smfit/bounds.hpp>
#include <smfit/builds.hpp>
#include <smfit/input.hpp>
#include <smfit/smfit.hpp>

namespace smfit {

/// All that a question can reach outside the process. Needing an empty one throws.
struct Environment {
  /// For compiled kernels: kernel_reader() of smfit::inspect.
  KernelReader read_kernels;
  /// For the GPU "local:N": cuda::use_device of smfit::cuda.
  std::function<Device(int ordinal, const DeviceDatabase&)> local_gpu;
  /// For DevicesQuestion::detect. If it is empty, the record's typical layout is kept.
  std::function<std::vector<int>(const Device&)> measure_gpc_layout;
  /// For .cu files, PTX and BoundsQuestion: installed_toolchain() of smfit::inspect.
  Toolchain toolchain;
  /// For device files and budgets.
  std::function<std::string(const std::string& path)> read_text = read_from_disk;
  /// For either `measure`, on the current GPU: cuda::measure_variants of smfit::cuda.
  std::function<std::vector<Measured>(const LoadableKernel&, const std::vector<KernelVariant>&)>
      measure_variants;

  /// Refuses a file above 16 MiB.
  [[nodiscard]] static std::string read_from_disk(const std::string& path);
};

struct GpuOptions {
  std::vector<std::string> names;  ///< none: the local GPU
  std::optional<int> sm_count;
  std::vector<Input> device_files;
};

/// The kernel in `from`, if any, with the other fields laid over it.
struct KernelOptions {
  std::optional<Input> from;
  std::string pattern;  ///< which kernel there
  std::optional<int> registers;
  std::optional<std::int64_t> static_shared_bytes;
  std::optional<DynamicShared> dynamic_shared;
  std::optional<int> barriers;
  std::optional<int> max_threads;
  std::optional<int> carveout_percent;
  std::optional<CachePreference> cache_preference;
  std::optional<PartitionedCaching> partitioned_caching;
  bool no_opt_in = false;
  bool architecture_specific = false;
  bool tensor_memory = false;
  std::vector<Argument> arguments;
  std::vector<std::string> nvcc_arguments;  ///< if `from` is a .cu file
  /// Read together with `from`: a profile, which gives the launch, or a log.
  std::vector<Input> also_from;
  /// The static and the fixed dynamic shared memory, if the K that was typed meant 1,000.
  std::optional<std::int64_t> static_bytes_in_thousands;
  std::optional<std::int64_t> dynamic_bytes_in_thousands;
  /// Of several launches or kernels of one name, which: from 1, the longest-running first.
  std::optional<int> nth;
};

struct LaunchOptions {
  std::optional<Dim3> block;
  std::optional<Dim3> grid;
  std::optional<Dim3> problem;
  std::optional<Dim3> items_per_thread;
  std::optional<Dim3> tile;
  std::optional<Dim3> cluster;
  bool non_portable_cluster = false;
  bool cooperative = false;
  std::optional<int> threads_per_item;
};

/// A launch that is known to be right. A profile or a recording supplies what is left out.
struct OldLaunchOptions {
  std::optional<Dim3> block;
  std::optional<Dim3> grid;
  std::optional<std::int64_t> dynamic_shared_bytes;

  [[nodiscard]] bool is_given() const { return block || grid || dynamic_shared_bytes; }
};

/// The answer to a question about one kernel: a result for each GPU.
template <class Result>
struct PerGpu {
  std::vector<Result> results;

  [[nodiscard]] bool ok() const {
    return std::ranges::all_of(results, [](const Result& one) { return one.problems().empty(); });
  }

  /// For query, check and recommend: each launch runs, and the checker's verdict is ok.
  [[nodiscard]] bool is_right() const { return std::ranges::all_of(results, &Result::is_right); }
};

struct QueryQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  LaunchOptions launch;  ///< its block is by default the kernel's required one, or its bound
};

struct QueryResult {
  Device device;
  Query query;
  Report report;
  /// The command line of report.fixed, from "query" on.
  std::optional<std::vector<std::string>> fixed_arguments;

  /// The command line that tries the register cut of report.cliffs.gain, if one is advised.
  std::optional<std::vector<std::string>> bounds_arguments;

  [[nodiscard]] bool is_right() const { return report.verdict == Verdict::ok; }
  [[nodiscard]] const std::vector<Problem>& problems() const { return report.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return report.notes; }
};

struct QueryAnswer : PerGpu<QueryResult> {};

[[nodiscard]] QueryAnswer ask(const QueryQuestion& question, const Environment& environment = {});

struct CheckResult;

/// It needs `kernel.from`. With a profile or a recording and no launch of its own, it is about
/// every launch there.
struct CheckQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  LaunchOptions launch;  ///< as in QueryQuestion
  OldLaunchOptions old_launch;
  bool strict = false;                  ///< what is unknown is not ok() either
  std::vector<std::string> exceptions;  ///< patterns of kernels that are left out
  std::optional<Input> baseline;        ///< the JSON of an earlier answer, whose faults are ok()
  bool skips_other_sizes = false;
  std::function<void(std::string_view step)> progress;  ///< told of a long recording's
  std::function<void(const CheckResult&)> result_sink;  ///< given each as soon as it is known
};

struct CheckResult {
  Device device;
  std::string kernel;  ///< as in the file
  std::string label;   ///< demangled, and short
  Check check;
  std::int64_t launches = 0;      ///< how often it was recorded
  std::vector<LaunchSite> sites;  ///< and where
  bool has_code = true;
  bool is_known = false;  ///< it fails, but only as the baseline has it
  int nth = 1;            ///< among its kernel's recorded launches, as KernelOptions counts

  [[nodiscard]] bool is_right() const {
    return check.verdict == Verdict::ok &&
           (!check.comparison || check.comparison->result == SameResult::same);
  }
  [[nodiscard]] const std::vector<Problem>& problems() const { return check.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return check.notes; }
};

/// A fault of the baseline that no launch has any more.
struct GoneFault {
  std::string kernel;  ///< demangled
  std::string code;    ///< as the baseline has it
};

struct CheckAnswer : PerGpu<CheckResult> {
  bool is_strict = false;
  std::optional<std::vector<GoneFault>> gone_faults;  ///< absent without a baseline

  /// Whatever the baseline has.
  [[nodiscard]] bool fails(const CheckResult& result) const;

  [[nodiscard]] bool ok() const;
};

[[nodiscard]] CheckAnswer ask(const CheckQuestion& question, const Environment& environment);

/// Its constraints are those of Request.
struct RecommendQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  LaunchOptions launch;
  bool grid_stride = false;
  bool power_of_two = false;
  int block_multiple = Request{}.block_multiple;
  std::optional<int> block_x;
  Objective objective = Request{}.objective;
  int max_candidates = Request{}.max_candidates;
  bool measure = false;  ///< times the leading candidates on the local GPU, and ranks them by that
  OldLaunchOptions old_launch;
};

struct RecommendResult {
  Device device;
  Request request;
  Recommendation recommendation;

  [[nodiscard]] bool is_right() const {
    const std::vector<Candidate>& candidates = recommendation.candidates;
    return !candidates.empty() && candidates.front().verdict == Verdict::ok;
  }
  [[nodiscard]] const std::vector<Problem>& problems() const { return recommendation.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return recommendation.notes; }
};

struct RecommendAnswer : PerGpu<RecommendResult> {
  std::optional<Candidate> for_all;  ///< with several GPUs, the launch for them all

  [[nodiscard]] bool is_right() const {
    return results.size() > 1 ? for_all && for_all->verdict == Verdict::ok : PerGpu::is_right();
  }
};

[[nodiscard]] RecommendAnswer ask(const RecommendQuestion& question,
                                  const Environment& environment = {});

/// It needs `kernel.from`, with PTX.
struct BoundsQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  LaunchOptions launch;  ///< as in QueryQuestion
  bool measure = false;  ///< times every option on the local GPU, and picks by that
};

struct BoundsResult {
  Device device;
  Bounds bounds;

  [[nodiscard]] const std::vector<Problem>& problems() const { return bounds.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return bounds.notes; }
};

struct BoundsAnswer : PerGpu<BoundsResult> {};

[[nodiscard]] BoundsAnswer ask(const BoundsQuestion& question, const Environment& environment);

struct SweepQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  std::optional<Dim3> block;
  SweepAxis axis = SweepAxis::block;
};

struct Curve {
  std::vector<SweepPoint> points;
  /// Where the launch that was given lies, if it has a place on this axis.
  std::optional<std::int64_t> current;
  std::vector<Problem> problems;  ///< why no point launches, if none does
  std::vector<Note> notes;
};

struct SweepResult {
  Device device;
  Curve curve;

  [[nodiscard]] const std::vector<Problem>& problems() const { return curve.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return curve.notes; }
};

struct SweepAnswer : PerGpu<SweepResult> {
  SweepAxis axis = SweepAxis::block;
};

[[nodiscard]] SweepAnswer ask(const SweepQuestion& question, const Environment& environment = {});

struct PlaceQuestion {
  GpuOptions gpus;
  KernelOptions kernel;
  std::optional<Dim3> block;
  std::int64_t table_bytes = 0;
  Lanes lanes = Lanes::same;
  Order order = Order::random;
};

struct PlaceResult {
  Device device;
  PlaceRequest request;
  Placement placement;

  [[nodiscard]] std::optional<Memory> best() const {
    return problems().empty() ? std::optional(placement.options.front().memory) : std::nullopt;
  }
  [[nodiscard]] const std::vector<Problem>& problems() const { return placement.problems; }
  [[nodiscard]] const std::vector<Note>& notes() const { return placement.notes; }
};

struct PlaceAnswer : PerGpu<PlaceResult> {};

[[nodiscard]] PlaceAnswer ask(const PlaceQuestion& question, const Environment& environment = {});

struct DevicesQuestion {
  std::string pattern;  ///< a name, or part of one; empty for all
  bool architectures_only = false;
  bool detect = false;  ///< the local GPU that `gpus` names, as the runtime reports it
  GpuOptions gpus;
};

struct DevicesAnswer {
  std::vector<Device> devices;
  bool first_is_exact = false;  ///< the first is the one asked for, and the others only match too

  [[nodiscard]] static bool ok() { return true; }
};

[[nodiscard]] DevicesAnswer ask(const DevicesQuestion& question,
                                const Environment& environment = {});

/// Which kernels of a build to judge, and at what launch.
struct BuildOptions {
  std::vector<std::string> patterns;  ///< as in KernelFilter, as is the next
  std::vector<CodeTarget> targets;
  GpuOptions gpus;  ///< with no names, each kernel is judged on its own architecture
  bool deep = false;
  LaunchChoice launch;
  std::optional<Input> budget;
};

/// What the answers on whole builds share.
struct BuildVerdict {
  std::vector<Device> gpus;
  /// Absent if there is no budget, or no verdict.
  std::optional<std::vector<Violation>> violations;
  std::vector<InputWarning> warnings;
  /// Why there is no verdict: one on part of a build would pass what it has not seen. The command
  /// then shows the answer, and exits with 2.
  std::optional<std::string> undecided;

  [[nodiscard]] bool within_budget() const {
    return !undecided && (!violations || violations->empty());
  }
};

struct InspectQuestion {
  std::vector<Input> inputs;
  BuildOptions build;
};

struct InspectAnswer : BuildVerdict {
  std::vector<AssessedKernel> kernels;  ///< in input order
  bool fails_on_a_gpu = false;  ///< one that was named cannot launch a kernel, or has no code

  [[nodiscard]] bool ok() const { return within_budget() && !fails_on_a_gpu; }
};

using AssessedSink = std::function<void(const AssessedKernel&)>;

/// With a `sink`, the kernels go to it and are not kept: a library can have 100,000.
[[nodiscard]] InspectAnswer ask(const InspectQuestion& question, const Environment& environment,
                                const AssessedSink& sink = {});

struct DiffQuestion {
  Input before;
  Input after;
  BuildOptions build;
};

/// Its violations and notes are those of the new build.
struct DiffAnswer : BuildVerdict {
  Comparison comparison;
  std::vector<Note> notes;

  [[nodiscard]] bool ok() const {
    return within_budget() && comparison.count(ChangeKind::regressed) == 0;
  }
};

[[nodiscard]] DiffAnswer ask(const DiffQuestion& question, const Environment& environment);

}  // namespace smfit
