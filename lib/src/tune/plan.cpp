#include "tune/plan.hpp"

#include <cstring>

#include <fmt/format.h>

#include "ask/bounds.hpp"
#include "builds/profiled.hpp"
#include "model/input_checks.hpp"
#include "model/search/code_notes.hpp"
#include "model/search/reasons.hpp"
#include "tune/source_lines.hpp"

namespace smfit::tuning {
namespace {

constexpr int most_launches = 14;
constexpr std::size_t most_bounds = 4;
constexpr std::size_t most_sites = 3;

bool has_same_shape(const Recorded& a, const Recorded& b) {
  return a.launch().block == b.launch().block && a.launch().grid == b.launch().grid &&
         a.launch().dynamic_shared_bytes == b.launch().dynamic_shared_bytes;
}

std::uint64_t word_at(const ProfiledLaunch& launch, const ptx::Field& field) {
  std::uint64_t word = 0;
  std::memcpy(&word,
              &launch.arguments->at(field.parameter).at(static_cast<std::size_t>(field.offset)),
              std::min(ptx::at(field.type.bytes()), sizeof word));
  return word;
}

bool is_allocated(const ProfiledLaunch& launch, std::uint64_t address) {
  return std::ranges::any_of(launch.allocations, [&](const Allocation& one) {
    return address - one.address <= static_cast<std::uint64_t>(one.bytes);
  });
}

/// Why running it again could do what cannot be undone; empty if nothing suggests that.
std::string why_not_repeated(search::Subject& subject, const Recorded& recorded) {
  const ptx::Analysis& analysis = *subject.request.code.analysis;
  const ptx::Program& program = analysis.program;
  if (recorded.launch().captured) {
    return "It was captured into a graph, whose launches are not timed again";
  }
  if (!recorded.launch().arguments) {
    return "Its arguments could not be read: that takes the runtime of CUDA 12.4 or later";
  }
  if (recorded.uses_host_memory) {
    return "It is given host memory, which it may write";
  }
  if (!program.unknowns.empty()) {
    return fmt::format("It has {}, which could change what cannot be restored",
                       program.unknowns.begin()->second);
  }
  if (std::ranges::any_of(program.instructions, [](const ptx::Instruction& in) {
        return in.is_clipped && in.op != ptx::Op::load;
      })) {
    return "It writes a surface, which cannot be restored";
  }
  for (std::size_t index = 0; index < program.fields.size(); ++index) {
    const std::uint64_t word = word_at(recorded.launch(), program.fields[index]);
    if (constexpr std::uint64_t lowest_address = 1 << 20;
        analysis.indexing.fields[index].is_pointer && word >= lowest_address &&
        !is_allocated(recorded.launch(), word)) {
      return fmt::format(
          "Argument {} points to memory that the CUDA runtime did not allocate, which cannot be "
          "saved",
          program.fields[index].parameter + 1);
    }
  }
  const checking::Judgement& judged = subject.checker->judge(*subject.request.old_launch);
  if (!judged.faults.empty()) {
    return fmt::format("Its own launch is wrong: {}. `smfit check` tells more",
                       judged.faults[0].message);
  }
  const bool waits = std::ranges::any_of(
      judged.open_events, [](const auto& event) { return event.first == ptx::Event::wait; });
  return waits ? "It waits for memory to change, so run by itself it might never end" : "";
}

std::vector<std::byte> argument_mask_of(const ptx::Analysis& analysis,
                                        const ProfiledLaunch& launch) {
  std::vector<std::size_t> starts{0};
  for (const std::vector<std::byte>& argument : *launch.arguments) {
    starts.push_back(starts.back() + argument.size());
  }
  std::vector<std::byte> mask(starts.back());
  for (const ptx::Field& field : analysis.program.fields) {
    // Addresses differ from run to run.
    if (analysis.flow.deciding_registers[ptx::at(field.reg)] &&
        !is_allocated(launch, word_at(launch, field))) {
      std::fill_n(&mask.at(starts[field.parameter] + static_cast<std::size_t>(field.offset)),
                  field.type.bytes(), std::byte{0xFF});
    }
  }
  return mask;
}

}  // namespace

Plan::Plan(KernelSource source, std::vector<Recorded> recorded, const Environment& environment)
    : source_(std::move(source)),
      recorded_(std::move(recorded)),
      code_(code_of(source_, {Input{}})) {
  if (!code_.analysis) {
    note = {NoteCode::code_not_read, Severity::info,
            source_.image.ptx
                ? code_.why_not_read
                : fmt::format("Its binary has no PTX for this GPU, as one built with -arch={} has",
                              to_string({source_.device.architecture.compute_capability}))};
    return;
  }
  const Recorded& typical = recorded_.front();
  search::Subject subject(source_.device, request_at(typical));
  if (const std::string why = why_not_repeated(subject, typical); !why.empty()) {
    note = {NoteCode::not_tried, Severity::info, why};
    return;
  }
  const ptx::Program& program = code_.analysis->program;
  std::ranges::transform(program.variables, std::back_inserter(variables), &ptx::Array::name);
  computes_reals = std::ranges::any_of(program.instructions, [](const ptx::Instruction& in) {
    return in.type.is_real() && in.op != ptx::Op::load && in.op != ptx::Op::store;
  });
  add_launches(subject);
  add_bounds(subject, environment);
  add_site(subject, typical);
  // One line of source may launch it for several problems, and has to suit them together.
  for (const Recorded& other : recorded_) {
    const auto is_like = [&](const Site& site) { return has_same_shape(site.recorded, other); };
    if (sites.size() < most_sites && other.launch().block == typical.launch().block &&
        other.time_us() > typical.time_us() / 5 && std::ranges::none_of(sites, is_like)) {
      if (search::Subject there(source_.device, request_at(other));
          why_not_repeated(there, other).empty()) {
        add_site(there, other);
      }
    }
  }
  if (changes.empty()) {
    sites.clear();
    note = note.value_or(Note{NoteCode::launch_kept, Severity::info,
                              "No other launch gives the same result for all its problems"});
  }
}

Request Plan::request_at(const Recorded& recorded) const {
  const Launch old = launch_of(recorded.kernel, &source_.device.architecture);
  KernelSource there = source_;
  there.compiled.profile = recorded.kernel.profile;
  Request request{.kernel = source_.kernel,
                  .dynamic_shared = code_.analysis->program.has_dynamic_shared()
                                        ? DynamicShared{}
                                        : old.dynamic_shared,
                  .cluster = old.cluster,
                  .non_portable_cluster = old.non_portable_cluster,
                  .cooperative = old.cooperative,
                  .max_candidates = most_launches,
                  .diverse = true,
                  .code = with_arguments(code_, there, {}),
                  .old_launch = old};
  return checked_request(source_.device, request);
}

void Plan::add_launches(search::Subject& subject) {
  const search::Vetted vetted = search::vet(subject);
  for (const auto* proposals : {&vetted.offered, &vetted.unproved}) {
    for (const search::Proposal& proposal : *proposals) {
      if (!proposal.is_old) {
        changes.push_back({proposal, {}, source_lines(subject, proposal)});
      }
    }
  }
  if (vetted.offered.size() == 1) {
    note = fixed_block_note(subject, vetted)
               .value_or(Note{NoteCode::launch_kept, Severity::info,
                              "Only its own launch is known to be right: " +
                                  deciding_reason(subject, vetted)});
  }
}

void Plan::add_bounds(search::Subject& subject, const Environment& environment) {
  const Launch& old = *subject.request.old_launch;
  // A bound refuses larger blocks, and may leave too few resident for blocks that wait for others.
  if (old.cooperative || subject.request.kernel.grid_counts_clusters || source_.compiled.debug ||
      subject.checker->judge(old).waits_for_grid ||
      std::ranges::any_of(recorded_, [&](const Recorded& other) {
        return volume(other.launch().block) > volume(old.block);
      })) {
    return;
  }
  for (BoundOption& bound : nearest_bounds(source_, {source_.kernel, old, {}, subject.request.code},
                                           most_bounds, environment)) {
    std::vector<std::string> lines{
        fmt::format("__global__ void {} kernel(...)", bound.declaration)};
    changes.push_back(
        {{.launch = old, .same_result = SameResult::same}, std::move(bound), std::move(lines)});
  }
}

void Plan::add_site(search::Subject& subject, const Recorded& recorded) {
  Site site{recorded,
            0,
            argument_mask_of(*code_.analysis, recorded.launch()),
            {*subject.request.old_launch}};
  for (const Recorded& other : recorded_) {
    site.weight_us += has_same_shape(other, recorded) ? other.time_us() : 0;
  }
  for (auto change = changes.begin(); change != changes.end();) {
    const std::optional<Launch> launch = change->bound   ? site.launches[0]
                                         : sites.empty() ? change->proposal.launch
                                                         : counterpart(subject, change->proposal);
    if (launch) {
      site.launches.push_back(*launch);
      ++change;
      continue;
    }
    for (Site& earlier : sites) {
      earlier.launches.erase(earlier.launches.begin() + 1 + (change - changes.begin()));
    }
    change = changes.erase(change);
  }
  sites.push_back(std::move(site));
}

bool Plan::holds_elsewhere(const Change& change) const {
  constexpr std::size_t most_checked = 24;
  std::vector<const Recorded*> others;
  for (const Recorded& other : recorded_) {
    const auto is_it = [&](const Site& site) { return site.recorded.kernel == other.kernel; };
    if (!change.bound && other.launch().block == recorded_[0].launch().block &&
        std::ranges::none_of(sites, is_it)) {
      others.push_back(&other);
    }
  }
  // From the longest to the shortest, which is the likeliest not to suit a block.
  const std::size_t count = std::min(others.size(), most_checked);
  for (std::size_t index = 0; index < count; ++index) {
    search::Subject subject(
        source_.device,
        request_at(*others[index * (others.size() - 1) / std::max<std::size_t>(count - 1, 1)]));
    if (!counterpart(subject, change.proposal)) {
      return false;
    }
  }
  return true;
}

}  // namespace smfit::tuning
