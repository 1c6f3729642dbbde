#include "ask/gpus.hpp"
#include "bench/report.hpp"
#include "gpu/local_gpu.hpp"

namespace smfit::bench {

Result run_selection(const Selection& selection, const GpuOptions& gpus,
                     [[maybe_unused]] const std::function<void(std::string_view)>& progress) {
  [[maybe_unused]] const Plan plan = make_plan(selection);
  Result result{use_local_gpu(gpus, gpu::local_environment())};  // throws in a build without CUDA
#if SMFIT_WITH_CUDA
  result = run(result.device, plan, progress);
#endif
  return result;
}

}  // namespace smfit::bench
