#include <algorithm>
#include <cstring>
#include <utility>

#include "machine/runner.hpp"
#include "ptx/arithmetic.hpp"

namespace smfit::ptx {
namespace {

constexpr std::int64_t access_steps = 4;
/// An address that rests on data stands for itself, in a region of its own.
constexpr std::uint64_t unknown_address_region = std::uint64_t{1} << 63;
using trait::unsteady;

template <class Item>
const Item* item_at(const std::vector<Item>& items, std::size_t index) {
  return index < items.size() ? &items[index] : nullptr;
}

Extent extent_in(const std::vector<Array>& arrays, Part part, std::size_t first_index = 0) {
  const Array* array = item_at(arrays, part.index - first_index);
  if (array == nullptr) {
    return {part.offset, 0, 0, part.index};
  }
  return {part.offset, array->bytes > 0 ? std::optional(array->bytes) : std::nullopt,
          array->alignment, part.index, array};
}

void note_buffer(const Instruction& in, const Value& base, Trace& trace) {
  const std::size_t buffer = (base.bits >> buffer_shift) % trace.stored_buffers.size();
  const bool is_indirect = base.is(trait::data) && !base.is(trait::ticket);
  trace.scatters |= is_indirect && in.op == Op::store;
  trace.scattered_buffers[buffer] =
      trace.scattered_buffers[buffer] || (base.is(trait::data) && in.op != Op::load);
  if (in.op != Op::load || is_indirect) {
    (in.op == Op::load ? trace.gathered_buffers : trace.stored_buffers).set(buffer);
  }
}

}  // namespace

Space space_of(const Instruction& in, std::uint64_t address) {
  const auto space = static_cast<Space>(std::min<std::uint64_t>(address >> space_shift, 6));
  return in.space != Space::generic && in.space != Space::parameter ? in.space
         : space > Space::global && space <= Space::parameter       ? space
                                                                    : Space::global;
}

bool is_allowed(const Instruction& in, Space space) {
  return in.op == Op::load || space == Space::global || space == Space::shared ||
         (in.op == Op::store && space == Space::local);
}

Extent extent_of(const Program& program, const Inputs& inputs, Space space, std::uint64_t address) {
  if (space == Space::shared) {
    return extent_in(program.shared_arrays, part_of(address, shared_array_shift));
  }
  if (space == Space::local) {
    return extent_in(program.local_arrays, part_of(address, local_array_shift));
  }
  if (const std::uint64_t top = address >> space_shift << space_shift;
      top != 0 && top != generic_base(space)) {
    return {part_of(address, buffer_shift).offset, 0};  // no GPU has such an address
  }
  const auto [index, offset] = part_of(address, buffer_shift);
  if (index - first_variable < program.variables.size()) {
    return extent_in(program.variables, {index, offset}, first_variable);
  }
  if (space == Space::global && index < inputs.buffers.size()) {
    return {offset, inputs.buffers[index].bytes, buffer_alignment, index};
  }
  if (space == Space::parameter && index < program.parameters.size()) {
    return {offset, program.parameters[index].bytes, 8, index};
  }
  // Nothing is known to lie there, but nothing at all lies near a null pointer.
  constexpr std::uint64_t least_address = 1 << 20;
  return {0, address < least_address ? std::optional<std::int64_t>(0) : std::nullopt};
}

void Runner::access(const Instruction& in, const Lanes& lanes) {
  ++machine_.clock_;
  if (in.op == Op::atomic || in.is_volatile) {
    note_signal(in);
  }
  const int bytes = in.type.bytes();
  const std::size_t elements = at(in.bytes / bytes);
  // One load serves all threads, if none can have written there.
  const bool is_one_load =
      in.op == Op::load && source(in, 0).stride == 0 && !has_doubt_ && elements == 1 &&
      layout_.slots[at(in.results[0])] >= layout_.lasting_slots &&
      (in.space == Space::global || in.space == Space::constant || in.space == Space::shared) &&
      lanes.size() > 2;
  const Lanes ends = is_one_load ? Lanes{lanes.front(), lanes.back()} : Lanes();
  for (const Lane lane : is_one_load ? ends : lanes) {
    const Value base = source(in, 0)[lane];
    Location location = locate(in, base, lane);
    if (in.queue != Queue::none && in.op == Op::load) {
      start_flight(in, location, lane);
    }
    for (std::size_t element = 0; element < elements; ++element, location.address += at(bytes)) {
      Value value =
          in.op == Op::store ? source(in, element + 1)[lane] : read(in, location, bytes, lane);
      if (in.op == Op::atomic) {
        write(in, location, bytes,
              updated(in, value, source(in, element + 1)[lane], source(in, 2)[lane]), lane);
        value.traits |= trait::ticket;
      } else if (in.op == Op::store) {
        write(in, location, bytes, value, lane);
      }
      if (element < in.results.size()) {
        destination(in.results[element])[lane] = loaded(in, base, location, value);
      }
    }
    steps_ += access_steps * static_cast<std::int64_t>(elements);
  }
  if (is_one_load) {
    Value* values = destination(in.results[0]);
    values[0] = values[lanes.front()];
    is_uniform_[layout_.slots[at(in.results[0])]] = 1;
  }
}

/// What a register gets of a value in memory.
Value Runner::loaded(const Instruction& in, const Value& base, const Location& location,
                     Value value) {
  if (base.is(unsteady) && location.space != Space::global) {
    value.fingerprint = fingerprint_of(value, in.type);
    value.mark_if(base.is(trait::data), trait::fingerprinted);
    value.inherit(base);
  }
  // What was stored in so few bits may have lost some.
  if (layout_.widens[pc_] &&
      value.is(location.space == Space::global && !is_literal_ ? trait::gathered : trait::data)) {
    value = derived({.op = Op::convert, .source_type = in.type, .source_count = 1}, value, {});
  }
  value.bits = in.type.is_real() ? value.bits : extended(value.bits, in.type);
  value.mark_if(location.space == Space::shared, trait::exchanged);
  return value;
}

Runner::Location Runner::locate(const Instruction& in, const Value& base, Lane lane) {
  Location location{nullptr,
                    base.bits + static_cast<std::uint64_t>(in.offset),
                    space_of(in, base.bits),
                    base.is(unsteady) || is_in_doubt(lane),
                    in.is_clipped,
                    base.is(unsteady)};
  trace_.uses_block_flag |= base.is(trait::block_flag);
  if (base.is(unsteady)) {
    rely_on(base, lane, false);
    trace_.data_steers = true;
  }
  check_bounds(in, base, lane, location);
  trace_.may_miss_faults |= !is_allowed(in, location.space);
  if (location.space == Space::local) {
    location.memory = &local_;
    location.address = (location.address & UINT32_MAX) | std::uint64_t{lane} << 32;
    return location;
  }
  if (location.space == Space::shared) {
    location.memory = &shared_;
    location.address &= UINT32_MAX;
    shared_is_doubtful_ |= base.is(unsteady);
    trace_.shared_is_erratic |= layout_.is_erratic[pc_] && !base.is(trait::data);
    if (base.is(trait::data)) {
      // Other data would read another element, so all of them matter, or write another.
      trace_.decisions.push_back(
          hashed(base.fingerprint, in.op == Op::load ? digest_at(location.address) : 0));
    }
    return location;
  }
  if (base.is(trait::data)) {
    location.address = unknown_address_region + (std::uint64_t{1} << 32) + base.fingerprint +
                       static_cast<std::uint64_t>(in.offset);
    location.has_unknown_address = true;
  }
  if (location.space == Space::global) {
    location.memory = &trace_.global;
    note_buffer(in, base, trace_);
    if (options_.renews_memory && location.address >> buffer_shift != 0) {
      location.address += grid_barriers_ << 36;
    }
    if (layout_.polls[pc_]) {
      note_wait(in, location.address, lane);
    }
    // Waiting is no work.
    trace_.global_accesses += layout_.polls[pc_] && in.op == Op::load ? 0 : 1;
  }
  return location;
}

/// A block that waits on a counter that it has just added to is at a barrier across the grid.
void Runner::note_wait(const Instruction& in, std::uint64_t address, Lane lane) {
  if (const Cell cell = trace_.global.find(address); !cell.is_written() || cell.pc != pc_) {
    meets_grid_ = cell.is_atomic && cell.writes[0].time >= start_time_ && in.mode != Mode::exchange;
    report(meets_grid_ ? Event::grid_barrier : Event::wait, pc_, lane, 0, true);
  }
}

Extent Runner::extent_at(const Instruction& in, const Value& base, const Location& location) {
  Extent extent = extent_of(program_, machine_.inputs_, location.space, location.address);
  if (location.space != Space::shared) {
    return extent;
  }
  if (const std::pair place(pc_, extent.index); std::exchange(last_shared_array_, place) != place) {
    trace_.shared_arrays.insert(place);
  }
  if (!extent.size) {
    extent.size = geometry_.dynamic_shared_bytes;
    trace_.data_steers_shared |= base.is(unsteady);
    trace_.dynamic_shared_bytes =
        std::max(trace_.dynamic_shared_bytes, base.is(unsteady) ? 0 : extent.offset + in.bytes);
  }
  return extent;
}

/// An address that rests on data is not known to lie anywhere. In shared or local memory, it is
/// moved inside its array.
void Runner::check_bounds(const Instruction& in, const Value& base, Lane lane, Location& location) {
  const Space space = location.space;
  const bool is_shared = space == Space::shared;
  const auto [offset, size, alignment, index, array] = extent_at(in, base, location);
  trace_.may_miss_faults |= alignment < in.alignment() && !base.is(unsteady);
  const std::uint64_t named_address =
      is_shared               ? (location.address & UINT32_MAX) | generic_base(space)
      : space == Space::local ? location.address | generic_base(space)
                              : location.address;
  const bool is_outside = offset < 0 || (size && offset + in.bytes > *size);
  if (base.is(unsteady & ~trait::guessed)) {
    if (is_outside && size >= in.bytes && (is_shared || space == Space::local)) {
      location.address +=
          static_cast<std::uint64_t>((offset & INT32_MAX) % (*size / in.bytes) * in.bytes - offset);
    } else if (in.bytes > in.type.bytes() && !is_outside && size &&
               location.address % at(in.bytes) != 0) {
      report(Event::misaligned, pc_, lane, named_address,
             false);  // a vector, in a row of data's choice
    }
  } else if (base.is(trait::wrapped) && !base.is(trait::mixed) && space == Space::global &&
             (is_outside || size.value_or(INT64_MAX) > INT32_MAX)) {
    // In a smaller buffer, the index that has not wrapped cannot be the one that was meant.
    report(Event::overflow, base.origin, lane, location.address, !location.is_doubtful);
  } else if (is_outside && !in.is_clipped) {
    report(is_shared ? Event::outside_shared : Event::outside_buffer, pc_, lane, named_address,
           !location.is_doubtful);
  } else if (location.address % at(in.alignment()) != 0 && !in.is_clipped) {
    report(Event::misaligned, pc_, lane, named_address, !location.is_doubtful);
  }
}

Value Runner::first_contents(const Instruction& in, const Location& location, int bytes,
                             Lane lane) {
  const auto [index, offset] = part_of(location.address, buffer_shift);
  if (const auto* given = item_at(machine_.inputs_.parameters, index);
      location.space == Space::parameter && given != nullptr && offset >= 0 &&
      offset + bytes <= std::ssize(*given)) {
    Value value;
    std::memcpy(&value.bits, given->data() + offset, at(bytes));
    return value;
  }
  const bool is_private = location.space == Space::shared || location.space == Space::local;
  Value value =
      made_up(hashed(is_private ? location.address & UINT32_MAX : location.address, at(bytes)),
              bytes == in.type.bytes() ? in.type : Type{Kind::unsigned_integer, 8 * bytes},
              reads_index(in));
  value.mark_if(is_private, trait::invented);
  // A counter that hands out tickets starts at zero, so that some block draws the last.
  if (in.op == Op::atomic && !value.is(trait::real) &&
      (in.mode == Mode::increment || (in.mode == Mode::reduce && in.combining == Op::add))) {
    value.bits = 0;
  }
  trace_.reads_unwritten |= is_private;
  const Array* array =
      item_at(program_.shared_arrays, part_of(location.address, shared_array_shift).index);
  if (location.space == Space::shared && !location.is_doubtful &&
      (array == nullptr || !array->is_preset)) {
    undefined_reads_.try_emplace(pc_, lane,
                                 Finding{Event::unwritten_shared, pc_, threads_[lane],
                                         location.address, !shared_is_doubtful_});
    value.inherit({.traits = trait::undefined, .origin = static_cast<std::uint16_t>(pc_)});
  }
  return value;
}

std::uint32_t& Runner::digest_at(std::uint64_t address) {
  return shared_digests_[std::min(part_of(address, shared_array_shift).index,
                                  shared_digests_.size() - 1)];
}

Value Runner::read(const Instruction& in, const Location& location, int bytes, Lane lane) {
  if (location.memory == nullptr) {
    return first_contents(in, location, bytes, lane);
  }
  Memory& memory = *location.memory;
  const int cell_bytes = memory.cell_bytes();
  if (bytes > cell_bytes) {
    Location upper = location;
    upper.address += at(bytes / 2);
    bool is_written = false;
    for (int offset = 0; offset < bytes; offset += cell_bytes) {
      is_written |= memory[location.address + at(offset)].is_written();
    }
    const Value low = read(in, location, bytes / 2, lane);
    const Value high = read(in, upper, bytes / 2, lane);
    return is_written ? whole_of(low, high, 8 * bytes) : first_contents(in, location, bytes, lane);
  }
  Cell& cell = memory[location.address];
  if (!cell.is_touched()) {
    cell.pc = static_cast<std::uint16_t>(pc_);
    cell.is_doubtful = location.is_doubtful;
    cell.has_unknown_address = location.has_unknown_address;
  }
  const bool is_contested =
      location.space != Space::local && in.op != Op::atomic && order_read(in, location, cell, lane);
  cell.is_read |= in.op != Op::atomic;
  if (!cell.is_written()) {
    cell.readings |= static_cast<std::uint8_t>(
        (at(in.type.bytes()) & reading_widths) |
        (reads_index(in) && !in.type.is_real() ? reading_as_index : reading_as_value));
    return first_contents(in, location, bytes, lane);
  }
  trace_.may_miss_faults |= in.may_be_stale;
  Value value = cell.value;
  for (int size = cell_bytes; size > bytes; size /= 2) {
    const auto [low, high] = halves_of(value, 8 * size);
    value = (location.address & at(size / 2)) != 0 ? high : low;
  }
  value.mark_if(is_contested, trait::ticket);
  return value;
}

void Runner::write(const Instruction& in, const Location& location, int bytes, const Value& value,
                   Lane lane) {
  if (location.memory == nullptr) {
    return;
  }
  if (bytes == in.type.bytes() && location.space == Space::global) {
    rely_on(value, lane, true);
    trace_.uses_block_flag |= value.is(trait::block_flag) && in.op != Op::atomic;
  }
  if (bytes > location.memory->cell_bytes()) {
    const auto [low, high] = halves_of(value, 8 * bytes);
    Location upper = location;
    upper.address += at(bytes / 2);
    write(in, location, bytes / 2, low, lane);
    write(in, upper, bytes / 2, high, lane);
    return;
  }
  Cell& cell = (*location.memory)[location.address];
  const bool sets_block_flag = location.space == Space::shared && is_in_doubt(lane) &&
                               !value.is(trait::data) && cell.is_written() && cell.is_doubtful &&
                               cell.writes[0].thread != lane && !location.is_indirect;
  if (location.space == Space::shared) {
    note_shared_write(location, bytes, value);
  }
  if (location.space == Space::local) {
    cell.writes[0] = touch_by(location, lane);
  } else {
    order_write(in, location, cell, value, bytes, lane);
  }
  if (in.queue != Queue::none) {
    start_flight(in, location, lane);
  }
  cell.value = value;
  cell.value.mark_if(sets_block_flag, trait::block_flag);
  cell.pc = static_cast<std::uint16_t>(pc_);
  cell.is_atomic = in.op == Op::atomic;
  cell.is_in_flight = in.queue != Queue::none;
  cell.is_read = false;
  cell.is_doubtful = location.is_doubtful;
  cell.has_unknown_address = location.has_unknown_address;
}

/// Before the cell changes.
void Runner::note_shared_write(const Location& location, int bytes, const Value& value) {
  const Cell& cell = shared_[location.address];
  if (lineage_ && value.is(trait::gathered) && cell.is_written() && cell.is_read) {
    summed_warps_[cell.pc] |= warp_bit(cell.writes[0].thread);
  }
  const auto share = [&](const Value& one) {
    return hashed(location.address, fingerprint_of(one, {Kind::unsigned_integer, 8 * bytes}));
  };
  digest_at(location.address) += share(value) - (cell.is_written() ? share(cell.value) : 0);
}

Value Runner::updated(const Instruction& in, const Value& old, const Value& a, const Value& b) {
  if (in.mode == Mode::exchange || in.mode == Mode::compare_and_swap) {
    Value value = in.mode == Mode::exchange ? a : b;
    if (in.mode == Mode::compare_and_swap && likeness(old, a, in.type.bytes()) != Likeness::same) {
      const Value swaps = derived({Op::compare, {.bits = 1}, in.type, {.equal = true}}, old, a);
      value = derived({Op::select, in.type, in.type}, b, old, swaps);
    }
    value.traits |= trait::ticket;
    return value;
  }
  const Operation update{.op = in.mode == Mode::decrement ? Op::subtract : in.combining,
                         .type = in.type,
                         .source_type = in.type,
                         .spelling = in.spelling};
  Value value = derived(update, old, in.mode == Mode::reduce ? a : Value{1});
  if (in.mode != Mode::reduce) {
    const auto holds = [&](Comparison comparison, const Value& bound) {
      return derived({Op::compare, {.bits = 1}, in.type, comparison}, old, bound);
    };
    const Operation choice{Op::select, in.type, in.type};
    value = in.mode == Mode::increment
                ? derived(choice, value, {}, holds({.less = true}, a))
                : derived(choice, a, derived(choice, a, value, holds({.equal = true}, {})),
                          holds({.greater = true}, a));
  }
  value.traits |= trait::mixed;  // a counter may wrap
  return value;
}

}  // namespace smfit::ptx
