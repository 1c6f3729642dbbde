#include <sstream>

#include <smfit/smfit.hpp>
#ifdef WITH_INSPECT
#include <smfit/inspect.hpp>
#endif
#ifdef WITH_CUDA
#include <smfit/cuda.hpp>
#endif

#ifdef KEEPS_CXX17
static_assert(__cplusplus == 201703, "smfit::smfit must leave the language standard as it is");
#endif

int main() {  // NOLINT(bugprone-exception-escape)
  smfit::Kernel kernel{72};
#ifdef WITH_INSPECT
  kernel = {};
  std::istringstream log("Used 72 registers\n");
  const auto warnings = smfit::read_kernels(
      {"-"}, {}, [&](const auto& compiled, auto /*gpu*/) { kernel = smfit::to_kernel(compiled); },
      &log);
#endif
#ifdef WITH_CUDA
  cudaFuncAttributes attributes{};
  attributes.numRegs = kernel.registers_per_thread;
  kernel = smfit::cuda::to_kernel(attributes);
#endif
  const smfit::Report report =
      smfit::analyze(smfit::DeviceDatabase().get("h100"), {kernel, {{256}}});
  return report.occupancy.blocks_per_sm == 3 ? 0 : 1;
}
