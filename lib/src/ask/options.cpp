#include <algorithm>

#include <smfit/options.hpp>

#include "ask/gpus.hpp"
#include "devices/records.hpp"
#include "support/files.hpp"

namespace smfit {
namespace {

Input parse_path(const std::string& text) {
  return {parse_text(text)};
}

int parse_percent(std::string_view text) {
  return int_from(default_carveout,
                  100)(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
}

std::int64_t parse_table_bytes(std::string_view text) {
  const std::int64_t bytes = parse_bytes(text);
  if (bytes == 0) {
    throw InputError("a table has at least 1 byte");
  }
  return bytes;
}

void add_device_files(OptionList& list, GpuOptions& gpus) {
  list.list("--devices", "FILE", "TOML, or deviceQuery's output, that adds or overrides devices",
            gpus.device_files, parse_path);
}

void add_gpus(OptionList& list, GpuOptions& gpus) {
  list.group = "GPU";
  list.list("--gpu", "GPU", "A name, 9.0, sm_90a or local[:N] (the default); repeat to compare",
            gpus.names, parse_text);
  list.option("--sms", "N", "The SM count, in place of the database's", gpus.sm_count,
              int_from(1, max_sm_count));
  add_device_files(list, gpus);
}

/// Makes an option that was declared also keep its size as thousands.
void keep_in_thousands(OptionList& list, std::string_view name,
                       std::optional<std::int64_t>& bytes) {
  auto& set = std::ranges::find(list.options, name, &Option::name)->set;
  set = [first = set, &bytes](const std::string& text) {
    first(text);
    bytes = parse_bytes_in_thousands(text);
  };
}

void add_dynamic_shared(OptionList& list, std::optional<DynamicShared>& shared) {
  const auto add = [&](const char* name, const char* help, std::int64_t DynamicShared::* part) {
    list.option(name, "BYTES", help, [&shared, part](const std::string& text) {
      DynamicShared parts = shared.value_or(DynamicShared{});
      parts.*part = parse_bytes(text);
      shared = parts;
    });
  };
  add("--dyn-smem", "Dynamic shared memory per block", &DynamicShared::bytes);
  add("--dyn-smem-per-thread", "Dynamic shared memory for each thread of the block",
      &DynamicShared::bytes_per_thread);
  add("--dyn-smem-per-warp", "Dynamic shared memory for each warp of the block",
      &DynamicShared::bytes_per_warp);
}

void add_kernel_file(OptionList& list, KernelOptions& kernel) {
  list.option("--from", "PATH",
              "Read the kernel from a binary, .cu or .ptx file or log; repeat to add a recording "
              "or a profile",
              [&kernel](const std::string& text) {
                (kernel.from ? kernel.also_from.emplace_back() : kernel.from.emplace()) =
                    parse_path(text);
              })
      .repeatable = true;
  list.option("--kernel", "PATTERN", "Part of the kernel's name, or a pattern such as 'gemm_*'",
              kernel.pattern, parse_text);
  list.option("--nth", "N", "Take the kernel's Nth recorded launch, or the Nth kernel of that name",
              kernel.nth, int_from(1));
  list.list("--nvcc-arg", "ARG", "Passed to nvcc when --from is a .cu file; repeat for more",
            kernel.nvcc_arguments, parse_text);
}

void add_kernel(OptionList& list, KernelOptions& kernel) {
  list.group = "Kernel";
  list.option("--regs", "N", "Registers per thread", kernel.registers, int_from(0));
  list.option("--smem", "BYTES", "Static shared memory per block, such as 4096 or 16K",
              kernel.static_shared_bytes, parse_bytes);
  add_dynamic_shared(list, kernel.dynamic_shared);
  keep_in_thousands(list, "--smem", kernel.static_bytes_in_thousands);
  keep_in_thousands(list, "--dyn-smem", kernel.dynamic_bytes_in_thousands);
  list.option("--barriers", "N", "Barriers per block (default 1)", kernel.barriers,
              int_from(0, max_barriers_per_block));
  list.option("--max-threads", "N", "The kernel's __launch_bounds__", kernel.max_threads,
              int_from(1));
  list.option("--carveout", "PERCENT", "The preferred shared-memory carveout",
              kernel.carveout_percent, parse_percent);
  list.choice("--cache-config", "The cudaFuncSetCacheConfig preference", kernel.cache_preference,
              {CachePreference::shared, CachePreference::l1, CachePreference::equal});
  list.flag("--no-opt-in", "The kernel has not opted in to more than 48 KiB", kernel.no_opt_in);
  list.flag("--arch-specific", "The kernel is compiled for a target such as sm_90a",
            kernel.architecture_specific);
  list.flag("--tensor-memory", "The kernel allocates tensor memory", kernel.tensor_memory);
  list.choice("--partitioned-caching", "Partitioned global caching (5.2 to 6.2)",
              kernel.partitioned_caching, {PartitionedCaching::on, PartitionedCaching::forced});
  add_kernel_file(list, kernel);
}

void add_arguments(OptionList& list, KernelOptions& kernel) {
  list.option("--args", "LIST",
              "The kernel's arguments, as in 4096B,_,4000: a buffer's size, _ if unknown, a number",
              kernel.arguments, parse_kernel_arguments);
}

void add_block(OptionList& list, std::optional<Dim3>& block) {
  list.group = "Launch";
  list.option("--block", "DIMS", "Threads per block: 256, 32x8 or 8,8,4", block, parse_dims);
}

/// Everything but --block.
void add_grid(OptionList& list, LaunchOptions& launch) {
  list.group = "Launch";
  list.option("--problem", "DIMS", "Elements to cover; x is the contiguous axis", launch.problem,
              parse_dims);
  list.option("--grid", "DIMS", "Blocks in the grid", launch.grid, parse_grid);
  list.option("--items-per-thread", "DIMS", "Elements that one thread covers (default 1)",
              launch.items_per_thread, parse_dims);
  list.option("--threads-per-item", "N", "Threads that share one element: 32 is a warp a row",
              launch.threads_per_item, int_from(1));
  list.option("--tile", "DIMS", "Elements that one block covers, whatever its shape", launch.tile,
              parse_dims);
  list.option("--cluster", "DIMS", "Blocks per thread-block cluster", launch.cluster, parse_dims);
  list.flag("--non-portable-cluster", "Clusters above 8 blocks are allowed",
            launch.non_portable_cluster);
  list.flag("--cooperative", "Launched with cudaLaunchCooperativeKernel", launch.cooperative);
}

void add_old_launch(OptionList& list, OldLaunchOptions& old) {
  list.group = "A launch that is known to be right";
  list.option("--old-block", "DIMS", "Its block; a recording or a profile supplies all three",
              old.block, parse_dims);
  list.option("--old-grid", "DIMS",
              "Its grid (default: the one that covers --problem, or else --grid)", old.grid,
              parse_dims);
  list.option("--old-dyn-smem", "BYTES", "Its dynamic shared memory", old.dynamic_shared_bytes,
              parse_bytes);
}

void add_build(OptionList& list, BuildOptions& build) {
  list.group = "Selection";
  list.list("--kernel", "PATTERN", "Part of a name, or a pattern such as 'gemm_*'", build.patterns,
            parse_text);
  list.list("--arch", "ARCH", "Only code for this architecture, such as sm_90 or sm_90a",
            build.targets, parse_code_target);
  list.list("--gpu", "GPU", "Only the code that this GPU loads, judged by its limits",
            build.gpus.names, parse_text);
  list.flag("--deep", "Also unpack cubins in bare zstd frames, as cuBLASLt has", build.deep);
  add_device_files(list, build.gpus);
  list.group = "Launch";
  list.option("--block", "DIMS",
              "The block to judge by (default: from each kernel's __launch_bounds__)",
              build.launch.block, parse_dims);
  add_dynamic_shared(list, build.launch.dynamic_shared);
  list.option("--budget", "FILE", "A TOML file of limits and launches by kernel pattern",
              build.budget, parse_path);
}

}  // namespace

Option& OptionList::option(std::string name, std::string value_name, std::string help,
                           std::function<void(const std::string&)> set) {
  return options.emplace_back(Option{std::move(name), std::move(value_name), std::move(help),
                                     std::move(set), false, false, group});
}

void OptionList::flag(std::string name, std::string help, bool& target) {
  option(std::move(name), "", std::move(help),
         [&target](const std::string& /*text*/) { target = true; });
}

void OptionList::apply(const std::vector<Setting>& settings) const {
  for (const Setting& setting : settings) {
    located(setting.option->name, [&] { setting.option->set(setting.text); });
  }
  for (const Option& one : options) {
    // Such a face hands over its positional arguments itself, as inputs.
    if (one.required && one.name[0] == '-' &&
        std::ranges::count(settings, &one, &Setting::option) == 0) {
      throw InputError(one.name + " is required");
    }
  }
}

void add_local_gpu_options(OptionList& list, GpuOptions& gpus) {
  list.group = "GPU";
  list.option("--gpu", "local[:N]", "Which GPU of this machine (default: the first)",
              [&gpus](const std::string& name) {
                static_cast<void>(required_local_ordinal(name));
                gpus.names = {name};
              });
  add_device_files(list, gpus);
}

void add_options(OptionList& list, QueryQuestion& question) {
  add_gpus(list, question.gpus);
  add_block(list, question.launch.block);
  add_grid(list, question.launch);
  add_kernel(list, question.kernel);
  add_arguments(list, question.kernel);
}

void add_options(OptionList& list, CheckQuestion& question) {
  add_gpus(list, question.gpus);
  add_block(list, question.launch.block);
  add_grid(list, question.launch);
  add_kernel(list, question.kernel);
  add_arguments(list, question.kernel);
  add_old_launch(list, question.old_launch);
  list.group = "What is checked, and what fails";
  list.flag("--no-other-sizes", "Do not look for the sizes at which the launch breaks; faster",
            question.skips_other_sizes);
  list.flag("--strict", "Also exit with 1 if anything is unknown", question.strict);
  list.list("--except", "PATTERN", "Leave out these kernels; repeat for more", question.exceptions,
            parse_text);
  list.option("--baseline", "FILE",
              "Saved output of `check --json`: fail only on faults that are not in it",
              question.baseline, parse_path);
}

void add_options(OptionList& list, RecommendQuestion& question) {
  add_gpus(list, question.gpus);
  add_grid(list, question.launch);
  add_kernel(list, question.kernel);
  add_arguments(list, question.kernel);
  add_old_launch(list, question.old_launch);
  list.group = "Constraints";
  list.flag("--power-of-two", "The block's threads must be a power of two", question.power_of_two);
  list.option("--block-multiple", "N", "The block's threads must be a multiple of N",
              question.block_multiple, int_from(1));
  list.option("--block-x", "N", "blockDim.x must be N", question.block_x, int_from(1));
  list.flag("--grid-stride", "The kernel loops, so the grid need only fill the GPU",
            question.grid_stride);
  list.choice("--objective", "Rank by estimated time (default), or as the occupancy API does",
              question.objective, {Objective::time, Objective::occupancy});
  list.group = "Output";
  list.flag("--measure", "Time the leading candidates on the local GPU, and rank by that",
            question.measure);
  list.option("--top", "N", "How many candidates (default 5)", question.max_candidates,
              int_from(1, 1000));
}

void add_options(OptionList& list, BoundsQuestion& question) {
  add_gpus(list, question.gpus);
  add_block(list, question.launch.block);
  add_grid(list, question.launch);
  list.group = "Kernel";
  add_kernel_file(list, question.kernel);
  add_arguments(list, question.kernel);
  add_dynamic_shared(list, question.kernel.dynamic_shared);
  list.group = "Output";
  list.flag("--measure", "Time every option on the local GPU, and compare their outputs",
            question.measure);
}

void add_options(OptionList& list, SweepQuestion& question) {
  list.choice("--over", "Block size (the default), registers or dynamic shared memory",
              question.axis, {SweepAxis::block, SweepAxis::registers, SweepAxis::shared_memory});
  add_gpus(list, question.gpus);
  add_block(list, question.block);
  add_kernel(list, question.kernel);
}

void add_options(OptionList& list, PlaceQuestion& question) {
  list.group = "Table";
  list.option("--bytes", "BYTES", "Its size, such as 4096 or 16K", question.table_bytes,
              parse_table_bytes)
      .required = true;
  add_lanes_option(list, question.lanes).required = true;
  add_order_option(list, question.order).required = true;
  add_gpus(list, question.gpus);
  add_block(list, question.block);
  add_kernel(list, question.kernel);
}

void add_options(OptionList& list, DevicesQuestion& question) {
  const auto add_word = [&question](const std::string& word) {
    question.pattern += (question.pattern.empty() ? "" : " ") + word;
  };
  list.option("PATTERN", "GPU", "A GPU or architecture to show, or part of a name to list",
              add_word)
      .repeatable = true;
  list.flag("--architectures", "List architectures only", question.architectures_only);
  list.flag("--detect", "Print the local GPU as TOML that --devices reads", question.detect);
  add_local_gpu_options(list, question.gpus);
}

void add_options(OptionList& list, InspectQuestion& question) {
  list.list("PATH", "PATH",
            "A binary, -Xptxas -v log, profile, Triton cache or directory; - for stdin",
            question.inputs, parse_path)
      .required = true;
  add_build(list, question.build);
}

void add_options(OptionList& list, DiffQuestion& question) {
  list.option("OLD", "PATH", "Anything that inspect reads, or its saved --json", question.before,
              parse_path)
      .required = true;
  list.option("NEW", "PATH", "The build to compare with it", question.after, parse_path).required =
      true;
  add_build(list, question.build);
}

void add_options(OptionList& list, TextLayout& layout) {
  list.group = "Output";
  list.option("--top", "N", "How many rows to list, worst first (default 30)", layout.row_limit,
              int_from(1));
  list.flag("--all", "List every row", layout.all_rows);
  list.flag("--wide", "Show long names whole", layout.whole_names);
}

}  // namespace smfit
