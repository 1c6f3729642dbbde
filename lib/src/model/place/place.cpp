#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include <smfit/place.hpp>

#include "model/advice.hpp"
#include "model/place/reads.hpp"
#include "model/rules.hpp"
#include "support/text.hpp"

namespace smfit {
namespace placement {
namespace {

constexpr std::array all_memories{Memory::registers, Memory::constant, Memory::shared,
                                  Memory::shared_tiled, Memory::global};

// H100: 16 warps an SM read shared memory within 6% as fast as 64, and 4 take twice as long.
constexpr int enough_warps = 16;

/// The kernel on one architecture, before the table is added.
struct Host {
  const Architecture& arch;
  const PlaceRequest& request;
  std::int64_t threads;
  Occupancy occupancy;
};

/// What a block takes in shared memory for the table.
std::int64_t added_shared_bytes(const Host& host, Memory memory) {
  if (memory != Memory::shared && memory != Memory::shared_tiled) {
    return 0;
  }
  const std::int64_t table_bytes = host.request.table_bytes;
  const std::int64_t held_bytes =
      memory == Memory::shared ? table_bytes
                               : std::min(table_bytes, detail::capped_product(4, host.threads));
  // A compiler's figure for static shared memory already counts the launch's own.
  const std::int64_t launch_bytes = std::max<std::int64_t>(
      0, host.arch.parameter_shared_bytes - host.request.kernel.static_shared_bytes);
  return detail::capped_sum(held_bytes, launch_bytes);
}

std::int64_t registers_with_table(const Host& host) {
  // Even a kernel that does nothing else needs some for addresses, counters and its result.
  constexpr int least_own_registers = 16;
  const int own = host.request.kernel.registers_per_thread;
  return (own > 0 ? own : least_own_registers) + registers_for_table(host.request);
}

std::int64_t dynamic_bytes_with_table(const Host& host, Memory memory) {
  return detail::capped_sum(total_bytes(host.request.dynamic_shared, host.threads),
                            added_shared_bytes(host, memory));
}

Occupancy occupancy_with_table(Host host, Memory memory, std::int64_t threads) {
  host.threads = threads;
  Kernel kernel = host.request.kernel;
  if (memory == Memory::registers) {
    kernel.registers_per_thread =
        static_cast<int>(std::min<std::int64_t>(registers_with_table(host), INT32_MAX));
  }
  return occupancy(host.arch, kernel, host.threads, dynamic_bytes_with_table(host, memory));
}

std::optional<std::string> register_obstacle(const Host& host, bool launches) {
  const std::string spread = fmt::format(
      "Registers are fastest, but cannot be indexed at run time, and spread over a warp's threads "
      "the table takes {} each",
      text::number(registers_for_table(host.request)));
  if (registers_with_table(host) > host.arch.max_registers_per_thread) {
    return fmt::format("{}, on top of the kernel's own; the limit is {}", spread,
                       host.arch.max_registers_per_thread);
  }
  if (!launches) {
    return fmt::format("{}, too many for a block of {}", spread, text::number(host.threads));
  }
  if (host.request.lanes != Lanes::consecutive && !host.arch.warp_shuffle) {
    return spread + ", which other lanes cannot read: there is no shuffle before 3.0";
  }
  return std::nullopt;
}

std::string shared_obstacle(const Host& host, Memory memory) {
  const Kernel& kernel = host.request.kernel;
  const std::int64_t needed_bytes =
      detail::capped_sum(kernel.static_shared_bytes, dynamic_bytes_with_table(host, memory));
  const int allowed_bytes = detail::shared_bytes_allowed(host.arch, kernel);
  return fmt::format("A block would need {}{}, and can have {}{}", text::bytes(needed_bytes),
                     host.arch.parameter_shared_bytes > 0
                         ? " or more, as kernel parameters live in shared memory too"
                         : "",
                     text::bytes(allowed_bytes),
                     allowed_bytes < host.arch.max_shared_bytes_per_block ? " without opt-in" : "");
}

/// Why the table cannot go there, if it cannot.
std::optional<std::string> obstacle(const Host& host, Memory memory, bool launches) {
  const PlaceRequest& request = host.request;
  if (host.occupancy.blocks_per_sm == 0) {
    return "The kernel cannot launch even without the table";
  }
  if (memory == Memory::registers) {
    return register_obstacle(host, launches);
  }
  if (memory == Memory::constant && request.table_bytes > host.arch.constant_bytes) {
    return fmt::format("Constant memory holds {}", text::bytes(host.arch.constant_bytes));
  }
  if (memory == Memory::shared_tiled &&
      (request.order == Order::random || request.lanes == Lanes::scattered)) {
    return "Tiles need the whole block to move through the table together";
  }
  return launches ? std::nullopt : std::optional(shared_obstacle(host, memory));
}

/// The block size at which most warps stay resident with the table: the host's own if it was
/// given, or if no other does better.
std::int64_t roomiest_threads(const Host& host, Memory memory) {
  const auto warps_with = [&](std::int64_t threads) {
    return std::min(enough_warps, occupancy_with_table(host, memory, threads).warps_per_sm);
  };
  std::int64_t best = host.threads;
  for (const std::int64_t threads : {1024, 512, 128}) {
    best = !host.request.block && warps_with(threads) > warps_with(best) ? threads : best;
  }
  return best;
}

struct Ranked {
  PlaceOption option;
  double clocks = std::numeric_limits<double>::infinity();
};

Ranked weigh(const Host& host, Memory memory) {
  const Occupancy with_table = occupancy_with_table(host, memory, host.threads);
  if (auto why_not = obstacle(host, memory, with_table.blocks_per_sm > 0)) {
    return {{memory, false, 0, std::move(*why_not)}};
  }
  auto [clocks, reason] = reads_from(memory, host.arch, host.request, host.threads);
  if (with_table.blocks_per_sm < host.occupancy.blocks_per_sm) {
    reason +=
        fmt::format(". It limits an SM to {}", text::count(with_table.blocks_per_sm, "block"));
  }
  if (added_shared_bytes(host, memory) > 0 &&
      host.request.kernel.static_shared_bytes + dynamic_bytes_with_table(host, memory) >
          host.arch.default_shared_bytes_per_block) {
    reason += ". It must be dynamic, with cudaFuncAttributeMaxDynamicSharedMemorySize raised";
  }
  const std::int64_t threads = roomiest_threads(host, memory);
  if (threads != host.threads) {
    reason += fmt::format(". Blocks of {} threads would keep more warps", text::number(threads));
  }
  const int warps = occupancy_with_table(host, memory, threads).warps_per_sm;
  const double starvation = std::max(
      1.0, std::min(enough_warps, host.occupancy.warps_per_sm) / static_cast<double>(warps));
  return {{memory, true, with_table.blocks_per_sm, std::move(reason)}, starvation * clocks};
}

}  // namespace
}  // namespace placement

Placement place(const Device& device, const PlaceRequest& request) {
  using namespace placement;
  if (!request.block && required_block(request.kernel)) {
    PlaceRequest with_block = request;
    with_block.block = request.kernel.required_block;
    return place(device, with_block);
  }
  if (request.table_bytes < 1) {
    throw InputError(
        fmt::format("the table must have at least 1 byte, not {}", request.table_bytes));
  }
  constexpr int usual_threads = 256;
  const int bound = request.kernel.max_threads_per_block;
  Query query;
  query.kernel = request.kernel;
  query.launch.block =
      request.block.value_or(Dim3{bound > 0 ? std::min(bound, usual_threads) : usual_threads});
  query.launch.dynamic_shared = request.dynamic_shared;
  query.launch.non_portable_cluster = true;  // an attribute that the host code sets
  Report report = analyze(device, query);

  report.occupancy = report.launchable() ? report.occupancy : Occupancy{};
  const Host host{device.architecture, request, volume(report.block), report.occupancy};
  std::vector<Ranked> ranked;
  ranked.reserve(all_memories.size());
  for (const Memory memory : all_memories) {
    ranked.push_back(weigh(host, memory));
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::clocks);

  Placement result{.block = report.block,
                   .blocks_per_sm_without_table = report.occupancy.blocks_per_sm,
                   .measured = device.architecture.read_clocks_measured &&
                               request.table_bytes <= largest_measured_bytes,
                   .problems = std::move(report.problems),
                   .notes = std::move(report.notes)};
  for (Ranked& entry : ranked) {
    result.options.push_back(std::move(entry.option));
  }
  // Only the notes that qualify blocks per SM: there is no grid here.
  std::erase_if(result.notes, [](const Note& note) {
    return note.code != NoteCode::registers_not_given &&
           note.code != NoteCode::assumed_device_facts;
  });
  add_build_notes(request.kernel, result.notes);
  return result;
}

std::string_view name(Lanes lanes) {
  switch (lanes) {
    case Lanes::same: return "same";
    case Lanes::consecutive: return "consecutive";
    case Lanes::scattered: return "scattered";
  }
  return {};
}

std::string_view name(Order order) {
  return order == Order::sequential ? "sequential" : "random";
}

std::string_view name(Memory memory) {
  switch (memory) {
    case Memory::registers: return "registers";
    case Memory::constant: return "constant";
    case Memory::shared: return "shared";
    case Memory::shared_tiled: return "shared_tiled";
    case Memory::global: return "global";
  }
  return {};
}

}  // namespace smfit
