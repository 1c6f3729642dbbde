#include <algorithm>
#include <cstring>

#include "machine/runner.hpp"
#include "ptx/arithmetic.hpp"

namespace smfit::ptx {
namespace {

constexpr std::int64_t access_steps = 4;
/// An address that rests on data stands for itself, in a region of its own.
constexpr std::uint64_t elusive_region = std::uint64_t{1} << 63;
constexpr Traits unsteady =
    trait::data | trait::chosen | trait::ticket | trait::guessed | trait::undefined;

template <class Item>
const Item* item_at(const std::vector<Item>& items, std::size_t index) {
  return index < items.size() ? &items[index] : nullptr;
}

void note_buffer(const Instruction& in, const Value& base, Trace& trace) {
  const std::size_t buffer = (base.bits >> buffer_shift) % trace.stored_buffers.size();
  const bool is_indirect = base.is(trait::data) && !base.is(trait::ticket);
  trace.scatters |= is_indirect && in.op == Op::store;
  if (in.op != Op::load || is_indirect) {
    (in.op == Op::load ? trace.gathered_buffers : trace.stored_buffers).set(buffer);
  }
}

}  // namespace

void Runner::access(const Instruction& in, const Lanes& lanes) {
  ++machine_.clock_;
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
    value.print = print_of(value, in.type);
    value.mark_if(base.is(trait::data), trait::printed);
    value.inherit(base);
  }
  if (layout_.widens[place_] && value.is(trait::gathered)) {
    value = derived({.op = Op::convert, .source_type = in.type, .source_count = 1}, value, {});
  }
  value.bits = in.type.is_real() ? value.bits : extended(value.bits, in.type);
  value.mark_if(location.space == Space::shared, trait::exchanged);
  return value;
}

Runner::Location Runner::locate(const Instruction& in, const Value& base, Lane lane) {
  Location location{nullptr, base.bits + static_cast<std::uint64_t>(in.offset), in.space,
                    base.is(unsteady) || is_in_doubt(lane), in.is_clipped};
  if (in.space == Space::generic || in.space == Space::parameter) {
    const auto space = static_cast<Space>(std::min<std::uint64_t>(base.bits >> space_shift, 6));
    location.space = space > Space::global && space <= Space::parameter ? space : Space::global;
  }
  trace_.uses_pooled |= base.is(trait::pooled);
  if (base.is(unsteady)) {
    rely_on(base, lane, false);
    trace_.data_steers = true;
  }
  check_bounds(in, base, lane, location);
  if (location.space == Space::local) {
    location.memory = &local_;
    location.address = (location.address & UINT32_MAX) | std::uint64_t{lane} << 32;
    return location;
  }
  if (location.space == Space::shared) {
    location.memory = &shared_;
    location.address &= UINT32_MAX;
    shared_is_doubtful_ |= base.is(unsteady);
    trace_.shared_is_erratic |= layout_.is_erratic[place_] && !base.is(trait::data);
    if (base.is(trait::data)) {
      // Other data would read another element, so all of them matter, or write another.
      trace_.decisions.push_back(
          hashed(base.print, in.op == Op::load ? digest_at(location.address) : 0));
    }
    return location;
  }
  if (base.is(trait::data)) {
    location.address = elusive_region + (std::uint64_t{1} << 32) + base.print +
                       static_cast<std::uint64_t>(in.offset);
    location.is_elusive = true;
  }
  if (location.space == Space::global) {
    location.memory = &trace_.global;
    note_buffer(in, base, trace_);
    if (options_.renews_memory && location.address >> buffer_shift != 0) {
      location.address += grid_barriers_ << 36;
    }
    if (layout_.polls[place_]) {
      note_wait(in, location.address, lane);
    }
    // Waiting is no work.
    trace_.global_accesses += layout_.polls[place_] && in.op == Op::load ? 0 : 1;
  }
  return location;
}

/// A block that waits on a counter that it has just added to is at a barrier across the grid.
void Runner::note_wait(const Instruction& in, std::uint64_t address, Lane lane) {
  if (const Cell cell = trace_.global.find(address); !cell.is_written() || cell.place != place_) {
    meets_grid_ = cell.is_atomic && cell.written_at >= start_time_ && in.mode != Mode::exchange;
    report(meets_grid_ ? Event::grid_barrier : Event::wait, place_, lane, 0, true);
  }
}

Runner::Extent Runner::extent_at(const Instruction& in, const Value& base,
                                 const Location& location) {
  if (location.space == Space::shared || location.space == Space::local) {
    const bool is_shared = location.space == Space::shared;
    const auto [index, offset] =
        part_of(location.address, is_shared ? shared_array_shift : local_array_shift);
    const Array* array = item_at(is_shared ? program_.shared_arrays : program_.local_arrays, index);
    if (!is_shared || array == nullptr || array->bytes > 0) {
      return {offset, array == nullptr ? 0 : array->bytes};
    }
    trace_.data_steers_shared |= base.is(unsteady);
    trace_.dynamic_shared_bytes =
        std::max(trace_.dynamic_shared_bytes, base.is(unsteady) ? 0 : offset + in.bytes);
    return {offset, geometry_.dynamic_shared_bytes};
  }
  const auto [index, offset] = part_of(location.address, buffer_shift);
  if (const Array* variable = item_at(program_.variables, index - first_variable)) {
    return {offset, variable->bytes > 0 ? std::optional(variable->bytes) : std::nullopt};
  }
  if (location.space == Space::global && index < machine_.inputs_.buffers.size()) {
    return {offset, machine_.inputs_.buffers[index].bytes};
  }
  // Nothing is known to lie there, but nothing at all lies near a null pointer.
  constexpr std::uint64_t least_address = 1 << 20;
  return {0, location.address < least_address ? std::optional<std::int64_t>(0) : std::nullopt};
}

/// An address that rests on data is not known to lie anywhere. In shared or local memory, it is
/// moved inside its array.
void Runner::check_bounds(const Instruction& in, const Value& base, Lane lane, Location& location) {
  const Space space = location.space;
  const bool is_shared = space == Space::shared;
  const auto [offset, size] = extent_at(in, base, location);
  const bool is_outside = offset < 0 || (size && offset + in.bytes > *size);
  if (base.is(unsteady & ~trait::guessed)) {
    if (is_outside && size >= in.bytes && (is_shared || space == Space::local)) {
      location.address +=
          static_cast<std::uint64_t>((offset & INT32_MAX) % (*size / in.bytes) * in.bytes - offset);
    }
  } else if (base.is(trait::wrapped) && !base.is(trait::mixed) && space == Space::global) {
    report(Event::overflow, base.origin, lane, location.address, !location.is_doubtful);
  } else if (is_outside && !in.is_clipped) {
    report(is_shared ? Event::outside_shared : Event::outside_buffer, place_, lane,
           space == Space::local ? location.address | generic_base(space) : location.address,
           !location.is_doubtful);
  } else if (location.address % at(in.bytes) != 0 && !in.is_clipped) {
    report(Event::misaligned, place_, lane, location.address, !location.is_doubtful);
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
              !in.results.empty() && flow_.deciding_registers[at(in.results[0])]);
  value.mark_if(is_private, trait::invented);
  if (location.space == Space::shared && !location.is_doubtful) {
    undefined_reads_.try_emplace(place_, lane,
                                 Finding{Event::unwritten_shared, place_, threads_[lane],
                                         location.address, !shared_is_doubtful_});
    value.inherit({.traits = trait::undefined, .origin = static_cast<std::uint16_t>(place_)});
  }
  return value;
}

std::uint32_t& Runner::digest_at(std::uint64_t address) {
  return shared_digests_[std::min(part_of(address, shared_array_shift).index,
                                  shared_digests_.size() - 1)];
}

/// `then` is when the other thread came.
void Runner::report_race(Event event, const Location& location, std::uint32_t then, Lane lane,
                         bool is_certain) {
  // Blocks run one after the other, so a barrier between them may have put the two in order.
  report(event, place_, lane, location.address | generic_base(location.space),
         is_certain && (then >= start_time_ || !trace_.has(Event::grid_barrier)));
}

bool Runner::is_unordered(std::uint32_t then, Lane other, Lane lane) const {
  if (then < start_time_ || then <= barrier_time_) {
    return then != 0 && then < start_time_;
  }
  // A warp is taken to keep in step, so only what it does at once has no order.
  const bool is_other_warp =
      other / warp_size != lane / warp_size || machine_.analysis_.shape_use.threads_are_independent;
  return other != lane && (is_other_warp || then == machine_.clock_);
}

Value Runner::read(const Instruction& in, const Location& location, int bytes, Lane lane) {
  if (location.memory == nullptr) {
    return first_contents(in, location, bytes, lane);
  }
  Memory& memory = *location.memory;
  const int grain = memory.grain_bytes();
  if (bytes > grain) {
    Location upper = location;
    upper.address += at(bytes / 2);
    bool is_written = false;
    for (int offset = 0; offset < bytes; offset += grain) {
      is_written |= memory[location.address + at(offset)].is_written();
    }
    const Value low = read(in, location, bytes / 2, lane);
    const Value high = read(in, upper, bytes / 2, lane);
    return is_written ? whole_of(low, high, 8 * bytes) : first_contents(in, location, bytes, lane);
  }
  Cell& cell = memory[location.address];
  const bool is_contested =
      location.space != Space::local && is_unordered(cell.written_at, cell.writer, lane);
  if (is_contested && !cell.is_atomic && !location.is_elusive && !layout_.polls[place_]) {
    report_race(Event::race, location, cell.written_at, lane,
                !location.is_doubtful && !cell.is_doubtful);
  }
  if (!cell.is_touched()) {
    cell.place = static_cast<std::uint16_t>(place_);
    cell.is_doubtful = location.is_doubtful;
    cell.is_elusive = location.is_elusive;
  }
  if (in.op != Op::atomic) {
    // Of several readers that have no order, it is enough to keep the earliest.
    const bool has_other =
        is_unordered(cell.read_at, cell.reader, lane) &&
        (cell.read_at < start_time_ || cell.reader / warp_size != lane / warp_size ||
         machine_.analysis_.shape_use.threads_are_independent);
    cell.read_at = has_other ? cell.read_at : machine_.clock_;
    cell.reader = has_other ? several_threads : lane;
    cell.is_read = true;
  }
  if (!cell.is_written()) {
    return first_contents(in, location, bytes, lane);
  }
  Value value = cell.value;
  for (int size = grain; size > bytes; size /= 2) {
    const auto [low, high] = halves_of(value, 8 * size);
    value = (location.address & at(size / 2)) != 0 ? high : low;
  }
  value.mark_if(is_contested && in.op != Op::atomic, trait::ticket);
  return value;
}

void Runner::write(const Instruction& in, const Location& location, int bytes, const Value& value,
                   Lane lane) {
  if (location.memory == nullptr) {
    return;
  }
  if (bytes == in.type.bytes() && location.space == Space::global) {
    rely_on(value, lane, true);
    trace_.uses_pooled |= value.is(trait::pooled) && in.op != Op::atomic;
  }
  if (bytes > location.memory->grain_bytes()) {
    const auto [low, high] = halves_of(value, 8 * bytes);
    Location upper = location;
    upper.address += at(bytes / 2);
    write(in, location, bytes / 2, low, lane);
    write(in, upper, bytes / 2, high, lane);
    return;
  }
  Cell& cell = (*location.memory)[location.address];
  const bool is_atomic = in.op == Op::atomic;
  if (location.space != Space::local && !location.is_elusive && cell.is_touched()) {
    const bool is_certain = !location.is_doubtful && !cell.is_doubtful &&
                            !value.is(trait::chosen | trait::ticket | trait::guessed);
    const bool is_new = !cell.is_written() || likeness(cell.value, value, bytes) != Likeness::same;
    const bool others_read = !is_atomic && is_unordered(cell.read_at, cell.reader, lane);
    if (is_unordered(cell.written_at, cell.writer, lane) && !(is_atomic && cell.is_atomic) &&
        (is_new || (others_read && cell.was_updated))) {
      // Values that were reached by other ways may yet be equal on all data.
      const bool may_agree = is_new && cell.value.bits == value.bits;
      report_race(is_atomic || cell.is_atomic || may_agree ? Event::race : Event::collision,
                  location, cell.written_at, lane, is_certain);
    } else if (others_read && is_new) {
      report_race(Event::race, location, cell.read_at, lane, is_certain);
    }
    cell.was_updated = others_read && (is_new || cell.was_updated);
  }
  if (location.space == Space::shared) {
    note_shared_write(in, location, bytes, value, lane);
  }
  const bool pools = location.space == Space::shared && is_in_doubt(lane) &&
                     !value.is(trait::data) && cell.is_written() && cell.is_doubtful &&
                     cell.writer != lane && !source(in, 0)[lane].is(unsteady);
  cell.value = value;
  cell.value.mark_if(pools, trait::pooled);
  cell.written_at = machine_.clock_;
  cell.writer = lane;
  cell.place = static_cast<std::uint16_t>(place_);
  cell.is_atomic = is_atomic;
  cell.is_read = false;
  cell.is_doubtful = location.is_doubtful;
  cell.is_elusive = location.is_elusive;
}

/// Before the cell changes.
void Runner::note_shared_write(const Instruction& in, const Location& location, int bytes,
                               const Value& value, Lane lane) {
  // A scan of all 32 slots, of which only some hold a warp's sum, is meant to leave the rest.
  const bool is_padding = value.is(trait::undefined) && value.origin != no_place &&
                          program_.instructions[value.origin].op == Op::load;
  if (lineage_ && value.is(trait::data) && !is_padding &&
      (in.op == Op::atomic || value.is(trait::gathered))) {
    shared_sums_[location.address] = {
        value.print,
        {Event::lost_shared, place_, threads_[lane], location.address, !location.is_doubtful}};
  }
  const Cell& cell = shared_[location.address];
  const auto share = [&](const Value& one) {
    return hashed(location.address, print_of(one, {Kind::unsigned_integer, 8 * bytes}));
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
  const std::uint64_t limit = extended(a.bits, in.type);
  if (in.mode == Mode::increment
          ? old.bits >= limit
          : in.mode == Mode::decrement && (old.bits == 0 || old.bits > limit)) {
    value.bits = in.mode == Mode::increment ? 0 : limit;
  }
  value.traits |= trait::mixed;  // a counter may wrap
  return value;
}

/// A sum that is left in shared memory is lost if most of its data reaches no result by another
/// way. An array that is left whole, while another is used, was not wanted.
void Runner::find_lost_sums() {
  const auto is_left = [&](const auto& entry) {
    const Cell cell = shared_.find(entry.first);
    return !cell.is_read && cell.value.print == entry.second.first;
  };
  if (std::ranges::none_of(shared_sums_, is_left) || lineage_->is_full()) {
    return;
  }
  const auto shares = std::move(*lineage_).lost_shares();
  const auto is_lost = [&](const auto& entry) {
    const auto share = shares.find(entry.second.first);
    return share != shares.end() && share->second >= 0.5F;
  };
  std::set<std::size_t> used_arrays;
  for (const auto& entry : shared_sums_) {
    if (!is_lost(entry)) {
      used_arrays.insert(part_of(entry.first, shared_array_shift).index);
    }
  }
  for (const auto& entry : shared_sums_) {
    if (const auto& [address, sum] = entry;
        is_left(entry) && is_lost(entry) &&
        (used_arrays.empty() || used_arrays.contains(part_of(address, shared_array_shift).index))) {
      report(Event::lost_shared, sum.second.place, shared_.find(address).writer, address,
             sum.second.is_certain && !shared_is_doubtful_);
    }
  }
}

}  // namespace smfit::ptx
