#include "machine/interpreter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace smfit::ptx {

Interpreter::Interpreter(Machine& machine, const Geometry& geometry,
                         std::span<const Thread> threads)
    : machine_(machine),
      program_(machine.analysis_.program),
      flow_(machine.analysis_.flow),
      layout_(machine.analysis_.layout),
      geometry_(geometry),
      threads_(threads),
      active_(threads.size()),
      live_count_(threads.size()),
      is_uniform_(layout_.slot_count, 1) {
  std::iota(active_.begin(), active_.end(), 0);
}

bool Interpreter::set_registers() {
  constexpr std::size_t most_values = 8'000'000;
  const std::size_t values = layout_.slot_count * threads_.size();
  if (values == 0 || values > most_values) {
    return values == 0;
  }
  machine_.registers_.resize(std::max(machine_.registers_.size(), values));
  for (std::size_t slot = 0; slot < layout_.lasting_slots; ++slot) {
    machine_.registers_[slot * threads_.size()] = {.traits =
                                                       trait::chosen};  // it may hold anything
  }
  steps_ += static_cast<std::int64_t>(50 + layout_.slot_count / 8 + threads_.size());
  const auto set = [&](int reg, const Value& value) {
    machine_.registers_[layout_.slots[at(reg)] * threads_.size()] = value;
  };
  const auto number = [](std::int64_t value) { return Value{static_cast<std::uint64_t>(value)}; };
  const auto set_each = [&](int reg, const auto& of_thread) {
    const auto differs = [&](const Thread& one) {
      return of_thread(one) != of_thread(threads_[0]);
    };
    set(reg, number(of_thread(threads_[0])));
    if (std::ranges::any_of(threads_, differs)) {
      std::ranges::transform(threads_, destination(reg),
                             [&](const Thread& one) { return number(of_thread(one)); });
    }
  };
  int axis = 0;
  for (const auto member : {&Dim3::x, &Dim3::y, &Dim3::z}) {
    set_each(thread_index + axis, [&](const Thread& one) { return one.index.*member; });
    set_each(block_index + axis, [&](const Thread& one) { return one.block.*member; });
    set(block_size + axis, number(geometry_.block.*member));
    set(grid_size + axis++, number(geometry_.grid.*member));
  }
  set_each(lane_index, [&](const Thread& one) {
    return ((one.index.z * geometry_.block.y + one.index.y) * geometry_.block.x + one.index.x) %
           warp_size;
  });
  set(dynamic_shared_size, number(geometry_.dynamic_shared_bytes.value_or(0)));
  set(grid_workspace, {geometry_.cooperative ? grid_workspace_address >> 32 : 0});
  set(unrepeatable, {0, 1, trait::data | trait::fingerprinted | trait::invented});
  for (std::size_t index = 0; index < program_.fields.size(); ++index) {
    set(program_.fields[index].reg, machine_.inputs_.fields[index]);
  }
  return true;
}

Value* Interpreter::destination(int reg) {
  const std::size_t slot = layout_.slots[at(reg)];
  Value* values = &machine_.registers_[slot * threads_.size()];
  if (std::exchange(is_uniform_[slot], 0) != 0 && slot < layout_.lasting_slots) {
    std::fill_n(values + 1, threads_.size() - 1, *values);
    steps_ += std::ssize(threads_) / 16;
  }
  return values;
}

void Interpreter::merge(Lanes& into, const Lanes& more) {
  const auto middle = into.insert(into.end(), more.begin(), more.end());
  std::inplace_merge(into.begin(), middle, into.end());
}

void Interpreter::take_turns() {
  if (!ready_.empty() && (active_.empty() || ready_.begin()->first <= pc_)) {
    if (!active_.empty()) {
      merge(ready_[pc_], active_);
    }
    pc_ = ready_.begin()->first;
    active_ = std::move(ready_.extract(ready_.begin()).mapped());
    steps_ += dispatch_steps + std::ssize(active_) / 8;
  }
}

Value Interpreter::derived(const Operation& in, const Value& a, const Value& b, const Value& c,
                           const Value& d) {
  Value result = derive(in, pc_, a, b, c, d);
  if (is_literal_ && in.op != Op::move &&
      ((in.op == Op::select ? c : result).is(trait::data) ||
       program_.instructions[pc_].is_approximate)) {
    result.traits |= trait::data | trait::fingerprinted;
    result.fingerprint = literal_fingerprint(in, {a, b, c, d});
  }
  if (lineage_ && in.op != Op::move) {
    lineage_->add(result, a, b, c);
  }
  return result;
}

std::pair<Value, Value> Interpreter::halves_of(const Value& whole, int bits) {
  const auto halves = split(whole, bits);
  if (lineage_) {
    lineage_->add(halves.first, whole);
    lineage_->add(halves.second, whole);
  }
  return halves;
}

Value Interpreter::whole_of(const Value& low, const Value& high, int bits) {
  const Value whole = joined(low, high, bits);
  if (lineage_) {
    lineage_->add(whole, low, high);
  }
  return whole;
}

void Interpreter::compute(const Instruction& in, const Lanes& lanes) {
  if (in.op == Op::pack || in.op == Op::unpack || in.results.size() > 1 || in.sources.size() > 4) {
    repack(in, lanes);
    return;
  }
  Operation operation = operation_of(in);
  operation.is_meant_to_wrap |= layout_.drops_high_bits[pc_];
  const Column a = source(in, 0);
  const Column b = source(in, 1);
  const Column c = source(in, 2);
  const Column d = source(in, 3);
  const std::size_t slot = layout_.slots[at(in.results[0])];
  if (a.stride + b.stride + c.stride + d.stride == 0) {
    const Value result = derived(operation, a[0], b[0], c[0], d[0]);
    if (lanes.size() == live_count_ || slot >= layout_.lasting_slots) {
      machine_.registers_[slot * threads_.size()] = result;
      is_uniform_[slot] = 1;
    } else {
      Value* results = destination(in.results[0]);
      std::ranges::for_each(lanes, [&](Lane lane) { results[lane] = result; });
      steps_ += std::ssize(lanes) / 8;
    }
    return;
  }
  // The result may be one of the sources, which it then turns from one value into many.
  Value* results = destination(in.results[0]);
  const auto kept = [&](Column column) {
    return column.values == results ? Column{results, 1} : column;
  };
  const std::array from{kept(a), kept(b), kept(c), kept(d)};
  const auto has_data = [&](Column column) {
    return std::ranges::any_of(lanes, [&](Lane lane) { return column[lane].is(trait::data); });
  };
  if (is_literal_ || (lineage_ && !lineage_->is_full() && in.op != Op::move &&
                      std::ranges::any_of(from, has_data))) {
    for (const Lane lane : lanes) {
      results[lane] =
          derived(operation, from[0][lane], from[1][lane], from[2][lane], from[3][lane]);
    }
    steps_ += 2 * std::ssize(lanes);
  } else {
    derive_all(operation, pc_, from, lanes, results);
  }
  steps_ += std::ssize(lanes) * (in.source_type.is_real() || in.op > Op::bit_and ? 2 : 1);
}

/// For all that has several results, or many sources.
void Interpreter::repack(const Instruction& in, const Lanes& lanes) {
  std::vector<Value> parts;
  for (const Lane lane : lanes) {
    parts.clear();
    for (const Operand& operand : in.sources) {
      parts.push_back(operand.reg == no_register ? Value{operand.constant}
                                                 : column_of(operand.reg)[lane]);
    }
    int bits = in.op == Op::pack ? std::max(in.type.bits / static_cast<int>(parts.size()), 1)
                                 : in.type.bits;
    for (; parts.size() > 1; parts.resize((parts.size() + 1) / 2)) {
      bits = std::min(2 * bits, 64);
      for (std::size_t index = 0; index < parts.size(); index += 2) {
        const Value& high = parts[std::min(index + 1, parts.size() - 1)];
        parts[index / 2] = in.op == Op::pack ? whole_of(parts[index], high, bits)
                                             : derived(operation_of(in), parts[index], high);
      }
    }
    parts.resize(1);
    for (; in.op == Op::unpack && parts.size() < in.results.size() && bits > 1; bits /= 2) {
      for (const Value& whole : std::exchange(parts, {})) {
        const auto [low, high] = halves_of(whole, bits);
        parts.insert(parts.end(), {low, high});
      }
    }
    for (std::size_t index = 0; index < in.results.size(); ++index) {
      destination(in.results[index])[lane] = in.op == Op::pack || in.op == Op::unpack
                                                 ? parts[index % parts.size()]
                                                 : derived(operation_of(in), parts[0], {index});
    }
  }
  steps_ += 3 * std::ssize(lanes) * std::ssize(in.results);
}

}  // namespace smfit::ptx
