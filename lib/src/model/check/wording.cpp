#include "model/check/wording.hpp"

#include <fmt/format.h>

#include <smfit/check.hpp>

#include "kernels/names.hpp"
#include "model/geometry.hpp"
#include "support/text.hpp"

namespace smfit::checking {
namespace {

using ptx::Event;

std::string position(const Dim3& index, const Dim3& extents) {
  return is_flat(extents) ? text::number(index.x)
         : extents.z == 1 ? fmt::format("({}, {})", index.x, index.y)
                          : fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

std::string describe_thread(const Geometry& geometry, const Thread& thread) {
  return fmt::format("hread {} of block {}", position(thread.index, geometry.block),
                     position(thread.block, geometry.grid));
}

std::string array_name(const ptx::Array& array) {
  const std::string whole = inspect::demangle(array.name);
  return text::printable(whole.substr(whole.find_last_of(':') + 1, 60));
}

/// What an address lies in or beside.
struct Owner {
  std::string name;
  std::int64_t offset = 0;
  std::optional<std::int64_t> bytes;
};

Owner owner_of(const Sampler& sampler, std::uint64_t address,
               std::optional<std::int64_t> dynamic_bytes = {}) {
  const ptx::Space space = ptx::space_of({}, address);
  const auto [offset, bytes, alignment, index, array] =
      extent_of(sampler.analysis.program, sampler.inputs, space, address);
  if (space == ptx::Space::shared) {
    return bytes > 0 ? Owner{"the shared array " + array_name(*array), offset, bytes}
                     : Owner{"dynamic shared memory", offset, dynamic_bytes};
  }
  if (space == ptx::Space::local) {
    return {"its stack", offset};
  }
  if (array != nullptr) {
    return {array_name(*array), offset, bytes};
  }
  if (alignment == 0) {
    return {"", static_cast<std::int64_t>(address)};
  }
  const std::size_t parameter =
      space == ptx::Space::parameter ? index : sampler.inputs.buffers[index].parameter;
  return {fmt::format("argument {}", parameter + 1), offset, bytes};
}

std::string element_of(const Owner& owner, const ptx::Instruction& in) {
  return owner.name.empty() ? fmt::format("address {:#x}", owner.offset)
         : in.is_untyped    ? fmt::format("byte {} of {}", text::number(owner.offset), owner.name)
                            : fmt::format("element {} of {}",
                                          text::number(owner.offset / in.type.bytes()), owner.name);
}

std::optional<SourceLine> line_at(const ptx::Program& program, const ptx::SourcePosition& where) {
  const auto file = program.files.find(where.file);
  return where.line > 0 && file != program.files.end()
             ? std::optional(SourceLine{file->second, where.line})
             : std::nullopt;
}

std::optional<SourceLine> line_of(const ptx::Program& program, std::size_t pc) {
  const ptx::Instruction& in = program.instructions[pc];
  return line_at(program, in.helper.line > 0 ? in.helper : in.position);
}

std::string line_text(const SourceLine& where) {
  return fmt::format(
      "{}:{}", text::printable(where.file.substr(where.file.find_last_of("/\\") + 1)), where.line);
}

const char* deed_of(const ptx::Instruction& in) {
  return in.op == ptx::Op::store    ? "writes"
         : in.op == ptx::Op::atomic ? "atomically updates"
                                    : "reads";
}

/// If two threads differ only in indices that the kernel never reads, one of those.
std::optional<std::string> unread_index(const ptx::ShapeUse& use, const Thread& a,
                                        const Thread& b) {
  std::optional<std::string> unread;
  for (std::size_t axis = 0; axis < 3 && use.threads_are_independent; ++axis) {
    const ptx::AxisUse& read = use.axes.at(axis);
    const bool is_other_block = along(a.block, axis) != along(b.block, axis);
    if (is_other_block || along(a.index, axis) != along(b.index, axis)) {
      if (read.global_index || (is_other_block && read.block)) {
        return std::nullopt;
      }
      unread = fmt::format("{}.{}", is_other_block ? "blockIdx" : "threadIdx", "xyz"[axis]);
    }
  }
  return unread;
}

/// What would put the two accesses of a race in order.
std::string ordering_advice(const Sampler& sampler, const Geometry& geometry,
                            const ptx::Finding& finding) {
  const auto& [other_pc, other] = finding.other.value();
  const std::vector<ptx::Instruction>& code = sampler.analysis.program.instructions;
  const auto warp_of = [&](const Thread& one) {
    return ((one.index.z * geometry.block.y + one.index.y) * geometry.block.x + one.index.x) /
           warp_size;
  };
  const auto updates = [&](std::size_t pc) {
    return sampler.analysis.layout.updates[pc] != ptx::Update::none;
  };
  switch (std::max(code[finding.pc].queue, code[other_pc].queue)) {
    case ptx::Queue::none: break;
    case ptx::Queue::copies:
      return "The thread that copies has to wait for its copy, and before the __syncthreads()";
    case ptx::Queue::bulk_loads:
      return "A bulk copy has to start after the last use of its target, and the next use has to "
             "wait for its mbarrier";
    case ptx::Queue::bulk_stores:
      return "A bulk copy has to start after a barrier, and be waited for before its source "
             "changes";
    case ptx::Queue::products:
      return "A wgmma has to start after a barrier, and be waited for before its tiles change";
  }
  if (const auto unread = unread_index(sampler.analysis.shape_use, finding.thread, other)) {
    return fmt::format("They do the same work, as the kernel never reads {}", *unread);
  }
  if (finding.pc == other_pc && updates(other_pc)) {
    return "Make the update an atomic";
  }
  if (finding.thread.block != other.block) {
    return "No barrier orders blocks: use atomics for both, a second buffer or a second kernel";
  }
  if (sampler.analysis.shape_use.threads_are_independent && volume(geometry.grid) > 1) {
    return "A barrier would order only one block: use atomics for both, a second buffer or a "
           "second kernel";
  }
  return warp_of(finding.thread) == warp_of(other)
             ? "Put __syncthreads() between them, where all threads reach it, or __syncwarp() if "
               "each warp keeps to its own elements"
             : "Put __syncthreads() between them, where all threads reach it";
}

}  // namespace

std::optional<std::string> source_of(const ptx::Program& program, std::size_t pc) {
  const std::optional<SourceLine> where = line_at(program, program.instructions[pc].position);
  return where ? std::optional(line_text(*where)) : std::nullopt;
}

std::string source_suffix(const Fault& fault) {
  if (!fault.line) {
    return "";
  }
  const std::string own = line_text({fault.file.value(), *fault.line});
  return fmt::format(" ({}{}{})", own, fault.call ? ", called at " + line_text(*fault.call) : "",
                     fault.other && line_text(*fault.other) != own
                         ? "; the other at " + line_text(*fault.other)
                         : "");
}

std::string describe_address(const Sampler& sampler, std::uint64_t address, std::size_t pc) {
  return element_of(owner_of(sampler, address), sampler.analysis.program.instructions[pc]);
}

Fault fault_at(const ptx::Program& program, std::size_t pc, FaultCode code, std::string message) {
  Fault fault{code, std::move(message)};
  if (const std::optional<SourceLine> where = line_of(program, pc)) {
    const ptx::Instruction& in = program.instructions[pc];
    fault.file = where->file;
    fault.line = where->line;
    fault.call = in.helper.line > 0 && in.helper != in.position ? line_at(program, in.position)
                                                                : std::nullopt;
  }
  return fault;
}

Fault fault_of(const Sampler& sampler, const Geometry& geometry, const ptx::Finding& finding) {
  const ptx::Program& program = sampler.analysis.program;
  const ptx::Instruction& in = program.instructions[finding.pc];
  const bool is_shared =
      finding.event >= Event::outside_shared && finding.event <= Event::lost_shared;
  const Owner owner = owner_of(
      sampler,
      is_shared ? (finding.detail & UINT32_MAX) | generic_base(ptx::Space::shared) : finding.detail,
      geometry.dynamic_shared_bytes);
  const std::string element = element_of(owner, in);
  const std::string access = fmt::format("{} {}", deed_of(in), element);
  const std::string bounds = owner.offset < 0 ? ", before its start"
                             : owner.bytes    ? ", which has only " + text::bytes(*owner.bytes)
                                              : ", outside any buffer";
  const auto fault = [&](FaultCode code, const std::string& deed) {
    Fault made = fault_at(program, finding.pc, code,
                          fmt::format("T{} {}", describe_thread(geometry, finding.thread), deed));
    made.other = finding.other ? line_of(program, finding.other->first) : std::nullopt;
    return made;
  };
  const std::string other =
      finding.other ? "t" + describe_thread(geometry, finding.other->second) : "another thread";
  using enum FaultCode;
  switch (finding.event) {
    case Event::outside_buffer: return fault(out_of_bounds, access + bounds);
    case Event::outside_shared: return fault(shared_out_of_bounds, access + bounds);
    case Event::misaligned:
      if (in.mode == ptx::Mode::start_bulk_copy) {
        return fault(misaligned_access,
                     fmt::format("starts a bulk copy of {} bytes, which is not a multiple of 16",
                                 finding.detail));
      }
      return fault(misaligned_access, fmt::format("{} at an address that is not a multiple of {}",
                                                  access, in.alignment()));
    case Event::overflow:
      return fault(index_overflow,
                   "computes an index that does not fit 32 bits; make it size_t before multiplying "
                   "or adding");
    case Event::unwritten_shared:
      return fault(shared_read_unwritten, access + ", which no thread has written, and uses it");
    case Event::lost_shared:
      return fault(shared_write_lost,
                   fmt::format("leaves a partial result in {}, and nothing reads it", element));
    case Event::collision:
      return fault(writes_collide,
                   fmt::format("and {} both write {}, and either may come last", other, element));
    case Event::data_race:
      return fault(data_race,
                   fmt::format("{}, and {} {} it, and either may come first. {}", access, other,
                               deed_of(program.instructions[finding.other.value().first]),
                               ordering_advice(sampler, geometry, finding)));
    case Event::outside_mask:
      return fault(threads_missing,
                   "takes part in a shuffle or a vote whose mask lacks its own lane, or the lane "
                   "that it reads");
    case Event::mismatched_barrier:
      return fault(barrier_mismatch,
                   fmt::format("and {} wait at different barriers, and do not pass equally many. "
                               "Move __syncthreads() to where all threads of the block reach it",
                               other));
    case Event::absent_lane:
      return fault(
          threads_missing,
          fmt::format("takes a value from lane {} of its warp, which does not exist or has left",
                      finding.detail));
    case Event::short_barrier:
      if (in.needs_whole_warp()) {
        return fault(threads_missing,
                     fmt::format("reaches a matrix instruction that {} threads must run together, "
                                 "and some do not exist or do not come",
                                 finding.detail));
      }
      return fault(
          threads_missing,
          fmt::format("waits at a barrier for {} threads, and fewer arrive", finding.detail));
    case Event::endless_loop:
      return fault(never_ends, in.is_of_mbarrier()
                                   ? "waits for a phase of an mbarrier that never completes: the "
                                     "arrivals, the bytes or the parity are not as expected"
                                   : "loops for ever: its step is zero");
    default: return fault(assertion_fails, "fails an assertion or traps");
  }
}

Fault fault_of(const Sampler& sampler, const Geometry& geometry, const Leftover& leftover,
               const std::optional<Work>& work) {
  const ptx::Instruction& in = sampler.analysis.program.instructions[leftover.cell.pc];
  const Owner owner = owner_of(sampler, leftover.address);
  const char* deed = leftover.cell.is_written() ? "written" : "read";
  const char axis = "xyz"[leftover.ray.axis];
  const bool is_grid = leftover.ray.level == &Thread::block;
  const auto& used = sampler.analysis.shape_use.axes;
  const bool is_one_run = leftover.last_address > leftover.address && !in.is_untyped &&
                          !owner.name.empty() && !used[0].sees_blocks() && !used[1].global_index &&
                          !used[1].sees_blocks() && !used[2].global_index && !used[2].sees_blocks();
  std::string message;
  if (leftover.loose_parameter) {
    message = fmt::format(
        "The launch covers just what argument {} says, but the kernel's bounds check lets one more "
        "thread through, for {}. If it is meant to stop below that argument, the launch is right",
        *leftover.loose_parameter + 1, element_of(owner, in));
  } else if (is_one_run) {
    message = fmt::format(
        "Elements {} to {} of {} are never {}", text::number(owner.offset / in.type.bytes()),
        text::number(owner_of(sampler, *leftover.last_address).offset / in.type.bytes()),
        owner.name, deed);
  } else if (leftover.end && is_grid) {
    message = fmt::format(
        "The kernel has work for {} along {}, and the grid has {}, so {} is never {}",
        text::count(*leftover.end, "block"), axis,
        text::number(along(geometry.grid, leftover.ray.axis)), element_of(owner, in), deed);
  } else if (leftover.end) {
    message = fmt::format(
        "The kernel has work for a thread with threadIdx.{} = {}, which the block lacks, so {} is "
        "never {}",
        axis, along(geometry.block, leftover.ray.axis), element_of(owner, in), deed);
  } else if (leftover.is_partial_pack) {
    message = fmt::format(
        "Each thread takes {} elements or none, and the problem of {} is not a multiple of that, "
        "so {} is never {}",
        work.value().items_per_thread.x, text::dims(work.value().size), element_of(owner, in),
        deed);
  } else {
    message = fmt::format("The launch reaches at most {} of the problem of {}: {} is never {}",
                          text::percent(leftover.reached_share), text::dims(work.value().size),
                          element_of(owner, in), deed);
  }
  return fault_at(sampler.analysis.program, leftover.cell.pc, FaultCode::work_left_undone, message);
}

std::string reason_of(const Sampler& sampler, const Geometry& geometry,
                      const ptx::Finding& finding) {
  const ptx::Program& program = sampler.analysis.program;
  const std::string where = source_suffix(fault_at(program, finding.pc, {}, ""));
  const std::string thread = describe_thread(geometry, finding.thread);
  switch (finding.event) {
    case Event::race:
      if (finding.other && finding.other->first == finding.pc &&
          sampler.analysis.layout.updates[finding.pc] == ptx::Update::accumulates) {
        return fmt::format(
            "T{} and another both update {}{}, if your data lets both through. If it can, make "
            "the update an atomic",
            thread, describe_address(sampler, finding.detail, finding.pc), where);
      }
      return fmt::format(
          "T{} uses memory that another thread changes, with no barrier between them{}, so the "
          "result may depend on timing. compute-sanitizer --tool racecheck tells more",
          thread, where);
    case Event::crowded_barrier:
      return fmt::format(
          "A barrier for {} threads is reached by more at once{}, so timing decides which pass "
          "together. A block of {} would settle it",
          finding.detail, where, finding.detail);
    case Event::wait:
      return fmt::format(
          "T{} waits for another to change memory{}. Only a run can tell whether one does", thread,
          where);
    case Event::guess:
      return finding.detail == 0 ? fmt::format(
                                       "An address or a branch depends on an argument that was not "
                                       "given{}. Give all with --args, or from a recording",
                                       where)
                                 : fmt::format(
                                       "An address or a branch depends on arithmetic that smfit "
                                       "does not model{}. Only a run can tell",
                                       where);
    case Event::unknown_operation:
      return fmt::format("It has {}{}, which smfit does not model. Only a run can tell",
                         text::printable(program.unknowns.at(finding.pc)), where);
    case Event::out_of_steps:
      return "Its threads run too long for smfit to simulate. Try a smaller problem";
    default: break;
  }
  const Fault fault = fault_of(sampler, geometry, finding);
  if (finding.event == Event::lost_shared) {
    return fault.message + source_suffix(fault) +
           ". That is a fault, unless it is padding or your data has it read";
  }
  return fmt::format(
      "For some data or arguments, t{}{}. compute-sanitizer can tell whether yours do that",
      fault.message.substr(1), source_suffix(fault));
}

}  // namespace smfit::checking

namespace smfit {

std::string_view name(Verdict verdict) {
  return std::array{"ok", "wrong", "unknown"}.at(static_cast<std::size_t>(verdict));
}

std::string_view name(SameResult result) {
  return std::array{"same", "differs", "unknown"}.at(static_cast<std::size_t>(result));
}

std::string_view name(Basis basis) {
  return basis == Basis::proved ? "proved" : "sampled";
}

std::string_view name(SizeCause cause) {
  return cause == SizeCause::index_overflow ? "index_overflow"
         : cause == SizeCause::fault        ? "fault"
                                            : "grid_dimension";
}

std::string_view name(FaultCode code) {
  return std::array{"work_left_undone",     "out_of_bounds",         "index_overflow",
                    "shared_out_of_bounds", "shared_read_unwritten", "shared_write_lost",
                    "writes_collide",       "threads_missing",       "never_ends",
                    "misaligned_access",    "assertion_fails",       "data_race",
                    "barrier_mismatch",     "argument_mismatch"}
      .at(static_cast<std::size_t>(code));
}

}  // namespace smfit
