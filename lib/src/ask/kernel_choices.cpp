#include <map>

#include "ask/kernel_file.hpp"
#include "builds/profiled.hpp"
#include "kernels/compiled.hpp"
#include "kernels/names.hpp"
#include "kernels/target.hpp"
#include "support/text.hpp"

namespace smfit {

std::vector<KernelChoice> kernel_choices(const Input& input,
                                         const std::optional<Device>& gpu_at_hand,
                                         const Environment& environment) {
  const DeviceDatabase database;
  std::vector<KernelChoice> choices;
  std::map<std::string, std::size_t> by_name;
  const auto add = [&](const CompiledKernel& kernel, const std::string& gpu) {
    const auto [entry, is_new] = by_name.try_emplace(kernel.name, choices.size());
    if (is_new) {
      choices.push_back({kernel.name, text::printable(inspect::kernel_label(kernel)), gpu,
                         has_profiled_shape(kernel), kernel.resources_unknown && !kernel.profile});
    } else if (gpu.empty()) {
      choices[entry->second].gpu.clear();
    }
  };
  static_cast<void>(kernel_reader_of(environment)(
      {input}, {.lists_ptx = true}, [&](const CompiledKernel& kernel, auto /*gpu*/) {
        if (kernel.profile) {
          add(kernel, profiled_gpu(*kernel.profile, database).value_or(Device{}).name);
          return;
        }
        const bool loads =
            !kernel.target ||
            (gpu_at_hand &&
             inspect::cubin_runs_on(*kernel.target, gpu_at_hand->architecture.compute_capability));
        add(kernel, loads ? "" : to_string(CodeTarget{kernel.target->compute_capability}));
      }));
  return choices;
}

}  // namespace smfit
