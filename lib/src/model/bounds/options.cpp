#include "model/bounds/options.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/advice.hpp"
#include "model/geometry.hpp"
#include "summary/analysis.hpp"

namespace smfit::bounds {
namespace {

/// The kernel without the limits that an option replaces.
Kernel unbounded(Kernel kernel) {
  kernel.max_threads_per_block = 0;
  kernel.register_cap = 0;
  return kernel;
}

int cap_for(const Architecture& arch, const Query& query, int blocks) {
  const std::int64_t threads = volume(query.launch.block);
  return most_registers(arch, unbounded(query.kernel), threads, blocks,
                        total_bytes(query.launch.dynamic_shared, threads));
}

}  // namespace

std::vector<BoundOption> cliff_options(const Architecture& arch, const Query& query) {
  std::vector<BoundOption> options(1);
  for (int blocks = 1; cap_for(arch, query, blocks) != unreachable; ++blocks) {
    if (const int cap = cap_for(arch, query, blocks); cap != cap_for(arch, query, blocks + 1)) {
      options.push_back({.min_blocks = blocks,
                         .declaration = register_cap_declaration(
                             unbounded(query.kernel), volume(query.launch.block), blocks, cap)});
    }
  }
  return options;
}

std::vector<BoundOption> shared_options(const Query& query,
                                        const std::vector<BoundOption>& assembled) {
  constexpr std::size_t most_options = 3;
  constexpr std::int64_t most_spilled_bytes = 512;
  std::vector<BoundOption> options;
  // ptxas allows it only without dynamic shared memory.
  if (!query.code.analysis || query.code.analysis->program.has_dynamic_shared()) {
    return options;
  }
  for (const BoundOption& plain : assembled) {
    if (plain.min_blocks && plain.kernel.spills && options.size() < most_options &&
        plain.kernel.spill_store_bytes <= most_spilled_bytes) {
      options.push_back({.min_blocks = plain.min_blocks,
                         .spills_to_shared = true,
                         .declaration = plain.declaration,
                         .statement = R"(asm volatile(".pragma \"enable_smem_spilling\";");)"});
    }
  }
  return options;
}

void add_shared_options(std::vector<BoundOption> shared, std::vector<BoundOption>& options) {
  for (BoundOption& option : shared) {
    const auto plain = std::ranges::find(options, option.min_blocks, &BoundOption::min_blocks);
    if (option.kernel.static_shared_bytes > plain->kernel.static_shared_bytes) {
      options.insert(plain + 1, std::move(option));
    }
  }
}

std::optional<ptx::RegisterLimit> limit_of(const Architecture& arch, const Query& query,
                                           const BoundOption& option) {
  if (!option.min_blocks) {  // -maxrregcount leaves no trace in PTX
    const int cap = query.kernel.register_cap;
    return cap > 0 ? std::optional(ptx::RegisterLimit{fmt::format(".maxnreg {}", cap)})
                   : std::nullopt;
  }
  return ptx::RegisterLimit{
      query.kernel.required_block.x > 0
          ? fmt::format(".maxnreg {}", cap_for(arch, query, *option.min_blocks))
          : fmt::format(".maxntid {} .minnctapersm {}", volume(query.launch.block),
                        *option.min_blocks),
      option.spills_to_shared};
}

std::vector<KernelVariant> variants_of(const std::vector<BoundOption>& options) {
  std::vector<KernelVariant> variants;
  for (const BoundOption& option : options) {
    if (option.blocks_per_sm > 0) {
      variants.push_back({option.cubin, option.launch});
      variants.back().launch.grid = grid_argument(option.kernel, option.launch.grid.value());
    }
  }
  return variants;
}

}  // namespace smfit::bounds
