// A program against the headers of release 61a345b, in the ways that people write calls: braces by
// position, names, spans and pointers. It changes only by the upgrade steps in CHANGELOG.md.
#include <algorithm>
#include <array>
#include <iostream>
#include <span>
#include <sstream>
#include <vector>

#include <smfit/smfit.hpp>
#if SMFIT_WITH_INSPECT
#include <smfit/inspect.hpp>
#endif
#if SMFIT_WITH_CUDA
#include <smfit/cuda.hpp>
#include <smfit/cuda/stopwatch.hpp>
#endif

namespace {

using namespace smfit;

constexpr Architecture hopper = architecture(9, 0);
constexpr Kernel by_position{
    72, 0, 1, 0, true, default_carveout, CachePreference::none, PartitionedCaching::off, 0, false};
static_assert(is_known(hopper) && occupancy(hopper, by_position, 256).blocks_per_sm == 3);
static_assert(most_registers(hopper, {}, 256, 4) == 64 && largest_block(hopper, {128}) == 512);
static_assert(most_dynamic_shared_bytes(hopper, {}, 256, 1) == 232'448);
static_assert(max_occupancy_block(hopper, {32}) == 1024 && total_bytes({1, 2, 3}, 64) == 135);

bool devices_work(const DeviceDatabase& database) {
  void (DeviceDatabase::* const load)(const std::string&) = &DeviceDatabase::load;
  try {
    (DeviceDatabase().*load)("no such file");
    return false;
  } catch (const InputError&) {
    return !database.find("h1000") && !database.gpus().empty() &&
           to_toml(with_sm_count(database.get("9.0"), 7)).find("sm_count = 7") != std::string::npos;
  }
}

bool queries_work(const Device& gpu) {
  const Query query{{72}, {{256}, Dim3{1000}, {0, 0, 0}, std::nullopt, false, false}, Work{{9}}};
  const Report report = analyze(gpu, query);
  const Report refused = analyze(gpu, {.kernel = Kernel{80}, .launch = {.block = {1024}}});
  return report.launchable() && report.cliffs.gain->registers_per_thread == 64 &&
         name(limited_by(report.occupancy.limits).at(0)) == "registers" &&
         blocks_allowed(report.occupancy.limits, Resource::warps) == 8 &&
         name(refused.problems.at(0).code) == "registers_per_block" &&
         name(refused.problems.at(0).cuda_errors.at(0)) == "cudaErrorLaunchOutOfResources" &&
         refused.fixed->launch.block == Dim3{768} &&
         name(NoteCode::kernel_read) == "compiled_kernel" &&
         sweep(gpu, query, SweepAxis::registers).size() == 255 &&
         value_on(SweepAxis::block, query) == 256;
}

bool advice_works(const Device& gpu) {
  const Request request{.kernel = {40}, .work = Work{{1920, 1080}}, .block = Dim3{16, 16}};
  const std::vector<Target> listed{{gpu, request}};
  const std::array<Target, 1> fixed{listed[0]};
  const Placement placed = place(gpu, {1 << 20, Lanes::scattered, Order::random, {}, {}, {}});
  return recommend(gpu, request).candidates.at(0).grid == Dim3{120, 68} &&
         recommend_for_all(listed) && recommend_for_all(fixed) &&
         recommend_for_all(std::span(listed)) && recommend_for_all({listed.data(), 1}) &&
         recommend_for_all({listed.begin(), listed.end()}) && !recommend_for_all({}) &&
         name(placed.options.at(0).memory) == "global";
}

#if SMFIT_WITH_INSPECT
bool reading_works() {
  std::istringstream log("Used 72 registers\n");
  CompiledKernel read;
  const KernelFilter filter{{}, {parse_code_target("sm_90a")}, {{9, 0}}, false};
  const std::vector<InputWarning> warnings = read_kernels(
      {"-"}, filter, [&](const CompiledKernel& kernel, auto /*gpu*/) { read = kernel; }, &log);
  return warnings.empty() && read != CompiledKernel{} && to_string(*read.target) == "sm_90a" &&
         to_kernel(read).registers_per_thread == 72 && read_kernels({}, {}, {}).empty() &&
         name(InputWarningCode::truncated_log) == "truncated_log";
}
#endif

#if SMFIT_WITH_CUDA
/// Compiled and linked, but called only on request: it needs a GPU and a kernel.
[[maybe_unused]] cuda::LaunchConfig launch_for(void (*kernel)(float*)) {
  const Kernel loaded = cuda::kernel_of(reinterpret_cast<const void*>(kernel), 2);
  const Device& current = cuda::current_device();
  const cuda::LaunchKernel launch = [](const cuda::LaunchConfig& /*config*/) {};
  const cuda::LaunchConfig found = cuda::configure(kernel, {*current.sm_count}, {loaded});
  return found.dynamic_shared_bytes > 0
             ? cuda::tune(kernel, {found.grid.x, found.block.x}, launch, {}, nullptr)
             : cuda::tune(kernel, {cuda::max_tuning_candidates}, launch);
}

bool adapters_work() {
  cudaFuncAttributes attributes{};
  attributes.numRegs = 72;
  Device (*volatile const adapt)(const cudaDeviceProp&, const DeviceDatabase&) = cuda::to_device;
  const volatile auto linked = launch_for;
  return cuda::to_kernel(attributes).registers_per_thread == 72 && cuda::to_dim3({4, 2}).y == 2 &&
         adapt != nullptr && linked != nullptr;
}
#endif

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const DeviceDatabase database;
  const Device gpu = database.get("h100");
  std::vector<bool> passed{devices_work(database), queries_work(gpu), advice_works(gpu)};
#if SMFIT_WITH_INSPECT
  passed.push_back(reading_works());
#endif
#if SMFIT_WITH_CUDA
  passed.push_back(adapters_work());
#endif
  for (const bool part : passed) {
    std::cout << (part ? "ok\n" : "FAILED\n");
  }
  return std::ranges::count(passed, false) == 0 ? 0 : 1;
}
