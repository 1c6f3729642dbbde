// Reads what compiled kernels use from binaries, build logs, profiles and Triton's cache. Needs
// neither a CUDA toolkit nor a GPU. Link smfit::inspect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <smfit/code.hpp>
#include <smfit/input.hpp>

namespace smfit {

enum class TargetSuffix {
  none,
  family,   ///< sm_100f: runs within one family of GPUs
  specific  ///< sm_90a: runs on exactly that compute capability
};

/// The architecture that code was compiled for.
struct CodeTarget {
  ComputeCapability compute_capability;
  TargetSuffix suffix = TargetSuffix::none;

  friend bool operator==(const CodeTarget&, const CodeTarget&) = default;
};

/// Reads "sm_90a", "90a" or "9.0". Throws InputError on anything else.
[[nodiscard]] CodeTarget parse_code_target(std::string_view text);

/// "sm_90a"
[[nodiscard]] std::string to_string(CodeTarget target);

/// One of the tuned variants that Triton compiles under a single name.
struct TritonVariant {
  std::string hash;
  int num_warps = 0;
  std::optional<int> num_stages;
  std::int64_t dynamic_shared_bytes = 0;

  friend bool operator==(const TritonVariant&, const TritonVariant&) = default;
};

/// How much a profile says of a launch. Nsight Systems' summaries stop short.
enum class ProfileDetail {
  totals,    ///< its count and time
  shape,     ///< also its block and grid
  resources  ///< also its registers and shared memory
};

/// The launch that `smfit tune` found best.
struct TunedLaunch {
  Dim3 block;
  Dim3 grid;
  std::int64_t dynamic_shared_bytes = 0;
  std::optional<int> min_blocks;  ///< the bound that the kernel was assembled again with
  std::optional<double> speedup;  ///< over the program's own launch

  friend bool operator==(const TunedLaunch&, const TunedLaunch&) = default;
};

/// A place in the host code that launches a kernel.
struct LaunchSite {
  std::string function;  ///< empty in a stripped program
  /// Both need host debug information.
  std::optional<std::string> file;
  std::optional<int> line;

  friend auto operator<=>(const LaunchSite&, const LaunchSite&) = default;
};

/// One shape at which a profiler saw a kernel launched.
struct ProfiledLaunch {
  Dim3 block;
  Dim3 grid;
  std::int64_t dynamic_shared_bytes = 0;
  bool includes_static = false;     ///< PyTorch gives only the sum of the two kinds
  std::int64_t rounding_bytes = 0;  ///< how far the shared memory may be off
  int cluster_blocks = 0;           ///< 0: no cluster, or not stated
  std::int64_t launches = 1;
  std::optional<double> time_us;  ///< of them all

  /// Whatever it says of the GPU.
  std::string gpu_name;
  std::optional<ComputeCapability> compute_capability;
  std::optional<int> sm_count;
  /// The profiler's own figures, to compare with.
  std::optional<double> occupancy;
  std::optional<std::int64_t> sm_shared_bytes;

  /// Only a recording has these: each parameter's bytes, and the memory that they point into.
  std::optional<std::vector<std::vector<std::byte>>> arguments;
  std::vector<Allocation> allocations;
  bool cooperative = false;
  std::optional<Dim3> cluster;
  std::string module;     ///< the path of the binary that holds the kernel, if it is known
  bool captured = false;  ///< seen only under graph capture, so it has no time

  ProfileDetail detail = ProfileDetail::resources;

  /// Only from `smfit tune`: a better launch, if it found one, and its notes' messages.
  std::optional<TunedLaunch> best;
  std::vector<std::string> tuning_notes;

  /// Only from a recording.
  std::vector<LaunchSite> sites;
  std::string module_hash;  ///< of that binary's bytes, to tell it from another build

  friend bool operator==(const ProfiledLaunch&, const ProfiledLaunch&) = default;
};

/// One kernel, compiled for one target. An empty optional means that the input does not say.
struct CompiledKernel {
  std::string name;       ///< as in the input; empty if a log does not name it
  std::string demangled;  ///< the name itself if it is not mangled, or too long to demangle
  std::string file;
  std::string member;  ///< of a static library; otherwise empty
  std::optional<CodeTarget> target;

  int registers_per_thread = 0;
  std::int64_t static_shared_bytes = 0;  ///< never includes the driver's reserve
  std::optional<int> barriers;

  std::optional<std::int64_t> stack_bytes;  ///< per thread, callees included
  bool stack_unknown = false;               ///< the compiler cannot bound it: recursion or alloca
  std::optional<std::int64_t> local_bytes;
  std::optional<bool> spills;
  std::optional<std::int64_t> spill_store_bytes;  ///< only a ptxas log has the two byte counts
  std::optional<std::int64_t> spill_load_bytes;

  std::optional<int> max_threads_per_block;  ///< from __launch_bounds__
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;
  std::optional<int> max_cluster_blocks;

  bool tensor_memory = false;
  bool debug = false;        ///< built with -G
  bool provisional = false;  ///< not device-linked yet, so its resources are lower bounds
  std::optional<TritonVariant> triton;
  bool grid_counts_clusters = false;  ///< declared __block_size__, with several blocks a cluster
  /// From __maxnreg__ or -maxrregcount, for a kernel that has no launch bound.
  std::optional<int> register_cap;
  std::optional<ProfiledLaunch> profile;
  /// Set if the build failed: the most static shared memory that the compiler allowed.
  std::optional<std::int64_t> exceeded_shared_bytes;
  /// Its registers and shared memory are 0 for want of figures: it is PTX, or in a summary.
  bool resources_unknown = false;
  /// ptxas ignored the blocks of its __launch_bounds__. Only PTX or a log tells.
  bool bound_ignored = false;

  friend bool operator==(const CompiledKernel&, const CompiledKernel&) = default;
};

/// The kernel as the model takes it, with all that is compiled in. Unknown barriers count as one.
[[nodiscard]] Kernel to_kernel(const CompiledKernel& compiled);

/// A kernel's code, as one GPU would get it. Either part can be missing.
struct KernelImage {
  std::string name;
  std::string file;
  std::size_t gpu_index = 0;
  std::shared_ptr<const std::string> machine_code;  ///< a cubin or fat binary
  std::shared_ptr<const std::string> ptx;           ///< the whole module
  int registers_per_thread = 0;                     ///< of the machine code
  bool is_relocatable = false;                      ///< built with -rdc
};

/// Which kernels to read. An empty list lets everything pass.
struct KernelFilter {
  /// Part of a name, or a shell pattern for a whole one. A kernel needs to match only one.
  std::vector<std::string> patterns;
  /// A target without a suffix also selects those with one. A single target is also taken as that
  /// of kernels whose log names none.
  std::vector<CodeTarget> targets;
  /// Keeps the code that each of these GPUs would load.
  std::vector<ComputeCapability> gpus;
  /// Gives a warning in place of the cubins that lie in bare zstd frames, outside any fat binary.
  /// cuBLASLt has such frames, and they double the time that it takes to read.
  bool skip_bare_frames = false;
  /// If it is set, it gets the code of each kernel that passes, for each of `gpus`. That includes
  /// kernels that have only PTX. With no `gpus`, each comes with the PTX for its own target.
  std::function<void(const KernelImage&)> image_sink;
  /// If it is set, it is called often while a trace is read, and may throw to end that.
  std::function<void()> heartbeat;
  /// Also passes on the kernels of a PTX file, and with `image_sink` all that have only PTX. They
  /// have CompiledKernel::resources_unknown.
  bool lists_ptx = false;
  /// Finds the code of each profiled launch: in a kernel of its name, even from another build, or
  /// if no input has code, in the binary that a recording names.
  bool finds_launched_code = false;
  /// If it is set, the fat binary that it makes of a PTX file is read in that file's place.
  std::function<std::optional<std::string>(const std::string& ptx)> assemble_ptx;
};

enum class InputWarningCode {
  truncated_log,     ///< kernels may be missing
  ambiguous_log,     ///< kernels whose lines were interleaved are left out
  no_machine_code,   ///< PTX or LTO-IR, whose registers are not allocated yet
  no_code_for_gpu,   ///< code that a GPU in the filter can neither load nor compile
  skipped_file,      ///< a file in a directory that may hold kernels, but was not read
  skipped_frames,    ///< see KernelFilter::skip_bare_frames
  nothing_selected,  ///< the filter's patterns and targets leave no kernel
  failed_profile,    ///< launches that a profile has no figures for are left out
  dropped_launches,  ///< the recorder left launches out
  summary_profile    ///< a profile lacks registers, or blocks and grids too
};

/// The enumerator's own name, as JSON gives it.
[[nodiscard]] std::string_view name(InputWarningCode code);

struct InputWarning {
  InputWarningCode code = InputWarningCode::truncated_log;
  std::string file;  ///< empty if it is about all inputs
  std::string message;
  std::optional<std::size_t> gpu_index;  ///< into KernelFilter::gpus, if it is about one of them
};

/// Receives a kernel, and which of KernelFilter::gpus loads it. A kernel that several of them load
/// comes once for each.
using KernelSink = std::function<void(const CompiledKernel&, std::optional<std::size_t> gpu_index)>;

/// Passes each kernel in `paths` to `sink`, in input order and on the calling thread; one that is
/// in a binary and in that binary's log comes once, with the figures of both. One in a profile
/// comes for each launch shape, the longest-running first. A path is a file, a
/// directory or "-" for `piped`. Throws InputError, naming the file, if one is damaged, or is named
/// outright and holds no device code.
///
///     auto warnings = smfit::read_kernels({"libgemm.so"}, {}, [](const auto& kernel, auto) {
///       std::cout << kernel.demangled << ' ' << kernel.registers_per_thread << '\n';
///     });
[[nodiscard]] std::vector<InputWarning> read_kernels(const std::vector<std::string>& paths,
                                                     const KernelFilter& filter,
                                                     const KernelSink& sink,
                                                     std::istream* piped = nullptr);

using KernelReader = std::function<std::vector<InputWarning>(
    const std::vector<Input>&, const KernelFilter&, const KernelSink&)>;

/// As read_kernels, for inputs that may also be in memory. `piped` must outlive the reader.
[[nodiscard]] KernelReader kernel_reader(std::istream* piped = nullptr);

/// One kernel of a PTX module, after ptxas.
struct Assembly {
  CompiledKernel kernel;
  std::shared_ptr<const std::string> cubin;
  std::vector<MachineInstruction> instructions;
  std::string error;  ///< why there is no cubin
};

/// CUDA's compilers.
struct Toolchain {
  /// A .cu or .ptx file to a fat binary, with machine code and PTX for each target. Throws
  /// InputError, with the compiler's message.
  std::function<std::string(const Input& source, const std::vector<CodeTarget>& targets,
                            const std::vector<std::string>& nvcc_arguments)>
      compile;
  /// The same kernel of each module, side by side, for the nearest target that ptxas supports.
  std::function<std::vector<Assembly>(const std::vector<std::string>& ptx_modules,
                                      const std::string& kernel, CodeTarget target)>
      assemble;
  /// The target itself, or if the compilers do not support it, the nearest that they do.
  std::function<CodeTarget(CodeTarget)> nearest_target;
};

/// Runs nvcc and ptxas from PATH, with no shell and for at most ten minutes, and leaves no files.
/// They are stopped once `is_cancelled`, which any thread may call, returns true.
[[nodiscard]] Toolchain installed_toolchain(const std::function<bool()>& is_cancelled = {});

}  // namespace smfit
