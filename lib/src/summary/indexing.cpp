#include "summary/indexing.hpp"

#include <algorithm>
#include <set>

#include "summary/index_forms.hpp"

namespace smfit::ptx {
namespace {

constexpr std::int64_t largest_block = 1024;
constexpr std::int64_t largest_tile = 1 << 24;

/// a / b, if that is a whole number from 1 to largest_tile.
std::optional<std::int64_t> whole_ratio(std::int64_t a, std::int64_t b) {
  const double ratio = b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
  return ratio >= 1 && ratio <= largest_tile && a % b == 0 ? std::optional(a / b) : std::nullopt;
}

void keep_least(std::int64_t& least, std::int64_t value) {
  least = least == 0 ? value : std::min(least, value);
}

class IndexingFinder {
 public:
  IndexingFinder(const Program& program, const Graph& graph, const Flow& flow, int block_axes)
      : program_(program),
        graph_(graph),
        flow_(flow),
        forms_(likely_forms(program, graph, flow, block_axes)) {
    found_.fields.resize(program.fields.size());
    for (std::size_t index = 0; index < program.fields.size(); ++index) {
      fields_[value_symbol(program.fields[index].reg)] = &found_.fields[index];
    }
  }

  Indexing find() && {
    find_real_fields();
    for (std::size_t pc = 0; pc < graph_.code.size(); ++pc) {
      const Instruction& in = graph_.code[pc];
      if (in.op == Op::shuffle) {
        const std::uint64_t segment =
            in.mode <= Mode::indexed
                ? static_cast<std::uint64_t>(source(in, 2).constant().value_or(0))
                : 0;
        const int width = 32 - static_cast<int>(segment >> 8 & 31);
        found_.shuffle_width = std::max(found_.shuffle_width, width);
      }
      if (flow_.steps[pc].decides) {
        read_instruction(in, pc);
      }
    }
    for (const auto& [join, increment] : forms_.increments) {
      read_increment(forms_.values[at(join)], increment);
    }
    read_unrolled_strides();
    for (int axis = 0; axis < 3; ++axis) {
      describe_grid_axis(axis);
    }
    for (int axis = 0; axis < 3; ++axis) {
      describe_block_axis(axis);
    }
    describe_kernel();
    return std::move(found_);
  }

 private:
  void find_real_fields() {
    std::map<int, FieldUse*> copies;
    for (std::size_t index = 0; index < program_.fields.size(); ++index) {
      copies[program_.fields[index].reg] = &found_.fields[index];
      found_.fields[index].is_real = program_.fields[index].type.kind == Kind::real;
    }
    for (const Instruction& in : program_.instructions) {
      for (std::size_t index = in.accesses_memory() ? 1 : 0; index < in.sources.size(); ++index) {
        if (const auto field = copies.find(in.sources[index].reg); field != copies.end()) {
          field->second->is_real |= in.source_type.kind == Kind::real && in.op != Op::select;
          field->second->is_signed |=
              index < 2 && in.source_type.kind == Kind::signed_integer &&
              (in.type.bits > in.source_type.bits || in.comparison.less != in.comparison.greater ||
               in.op == Op::divide);
          if (in.op == Op::move && !in.results.empty()) {
            copies[in.results[0]] = field->second;
            field->second->is_pointer |= in.space == Space::global;  // cvta
          }
        }
      }
    }
  }

  [[nodiscard]] Polynomial source(const Instruction& in, std::size_t index) const {
    return index < in.sources.size() ? forms_.of(in.sources[index], in.source_type) : Polynomial();
  }

  void read_instruction(const Instruction& in, std::size_t pc) {
    if (in.accesses_memory()) {
      read_access(in, pc);
    } else if (in.op == Op::compare) {
      // The compiler joins x < n && y < n into max(x, y) < n.
      const Instruction* maker = in.sources.empty() ? nullptr : graph_.maker_of(in.sources[0].reg);
      const bool is_joined = maker != nullptr && maker->op == Op::greatest;
      read_comparison(in, source(is_joined ? *maker : in, 0));
      if (is_joined) {
        read_comparison(in, source(*maker, 1));
      }
    }
    if (in.op == Op::divide || in.op == Op::remainder) {
      const Polynomial divisor = source(in, 1);
      std::ranges::for_each(divisor.terms(), [&](const Monomial& term) { mark_pitches(term); });
    }
    if (in.results.size() == 1) {
      read_wiring(forms_.values[at(in.results[0])], in.type.bits == 64);
    }
  }

  void mark_pitches(const Monomial& term) {
    for (const Symbol symbol : term.product.symbols) {
      if (const auto field = fields_.find(symbol); field != fields_.end()) {
        field->second->is_pitch = true;
      }
    }
  }

  Dependences use(const Polynomial& value) {
    const Dependences dependences = forms_.dependences_of(value);
    used_ |= dependences;
    return dependences;
  }

  void read_access(const Instruction& in, std::size_t pc) {
    Polynomial address = forms_.of(in.sources[0]);
    address.add({}, in.offset);
    const Dependences dependences = use(address);
    if (in.op == Op::store && in.type.kind != Kind::real && !in.may_access_global()) {
      use(source(in, 1));
    }
    if (!in.may_access_global()) {
      return;
    }
    if (in.op != Op::load) {
      stores_.push_back(dependences);
      found_.stores_in_loop |= flow_.steps[pc].loop != no_loop;
    }
    for (const Monomial& term : address.terms()) {
      if (forms_.dependences_of({term.product, 1}).any()) {
        mark_pitches(term);
      }
      const auto field = fields_.find(term.product.symbols[0]);
      if (field != fields_.end() && term.factor == 1 && term.product.symbols[1] == no_symbol) {
        field->second->holds_indices |=
            in.type.kind != Kind::real && !in.results.empty() &&
            flow_.deciding_registers[at(program_.instructions[pc].results[0])];
      }
    }
    note_thread_offsets(address, in.op != Op::load);
  }

  /// Files the address under what it is apart from a whole number of threads' strides.
  void note_thread_offsets(const Polynomial& address, bool stores) {
    for (const Monomial& term : address.terms()) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!term.product.has(thread_symbol(axis)) || term.factor <= 0) {
          continue;
        }
        const Product unit = term.product.without(thread_symbol(axis));
        const std::int64_t offset = address.factor_of(unit);
        Polynomial rest = address;
        rest.add(unit, offset - offset % term.factor, -1);
        thread_offsets_[{axis, stores, std::move(rest)}].insert(offset / term.factor);
      }
    }
  }

  /// a[i] and a[i + 256], where i has threadIdx.x, are rounds of a loop that strides by the block.
  /// Closer loads are taken to be a stencil's.
  void read_unrolled_strides() {
    for (const auto& [key, offsets] : thread_offsets_) {
      const auto& [axis, stores, rest] = key;
      const std::int64_t gap =
          offsets.size() > 1
              ? static_cast<std::int64_t>(static_cast<std::uint64_t>(*std::next(offsets.begin())) -
                                          static_cast<std::uint64_t>(*offsets.begin()))
              : 0;
      if (gap > 0 && gap <= largest_block && (stores || (axis == 0 && gap % 32 == 0))) {
        keep_least(unrolled_strides_.at(at(axis)), gap);
      }
    }
  }

  void read_comparison(const Instruction& in, const Polynomial& index) {
    const Polynomial difference = index.plus(source(in, 1), -1);
    // To ask for a block's first thread, as a barrier across the grid does, is no use of its axes.
    if (const Dependences of_difference = forms_.dependences_of(difference);
        in.comparison.less == in.comparison.greater && of_difference.count() == 3 &&
        of_difference[thread_symbol(0)] && of_difference[thread_symbol(1)] &&
        of_difference[thread_symbol(2)]) {
      return;
    }
    const Dependences dependences = use(index) | use(source(in, 1));
    // A small constant marks an edge, such as x > 0, and not the end of the problem.
    constexpr std::int64_t least_bound = 8;
    const bool has_bound = std::ranges::any_of(difference.terms(), [&](const Monomial& term) {
      return term.product == Product{} ? term.factor >= least_bound || term.factor <= -least_bound
                                       : forms_.dependences_of({term.product, 1}).none();
    });
    if (!has_bound || in.comparison.less == in.comparison.greater) {
      return;
    }
    std::vector<int> axes;
    for (int axis = 0; axis < 3; ++axis) {
      found_.block_axes.at(at(axis)).is_guarded |= dependences[thread_symbol(axis)];
      if (dependences[global_symbol(axis)] || dependences[block_symbol(axis)]) {
        axes.push_back(axis);
        found_.grid_axes.at(at(axis)).is_bounded = true;
      }
    }
    // A grid that is folded into rows still counts along x.
    if (axes.size() == 1 || (axes.size() > 1 && axes[0] == 0 &&
                             (dependences[count_symbol(0)] || dependences[span_symbol(0)]) &&
                             !dependences[global_symbol(1)])) {
      read_guard(axes[0], difference, dependences);
    }
    for (const Monomial& term : difference.terms()) {
      const auto field = fields_.find(term.product.symbols[0]);
      if (field != fields_.end() && term.product.symbols[1] == no_symbol) {
        field->second->bounds_row |= axes.empty() && dependences[thread_symbol(0)];
      }
    }
  }

  void read_guard(int axis, const Polynomial& difference, const Dependences& dependences) {
    found_.grid_axes.at(at(axis)).is_guarded = true;
    // A pointer is compared with another, which counts bytes and is no size.
    const auto field_of = [&](const Monomial& term) {
      const auto field = fields_.find(term.product.symbols[0]);
      return field == fields_.end() ? nullptr : field->second;
    };
    if (std::ranges::any_of(difference.terms(), [&](const Monomial& term) {
          return field_of(term) != nullptr && field_of(term)->is_pointer;
        })) {
      for (const Monomial& term : difference.terms()) {
        if (field_of(term) != nullptr && std::abs(term.factor) == 1) {
          field_of(term)->is_pointer = true;
        }
      }
      return;
    }
    (dependences[global_warp_symbol] ? guards_warps_ : guards_threads_) |= axis == 0;
    const std::int64_t index_factor = difference.factor_of({{global_symbol(axis)}});
    std::int64_t bound_factor = index_factor < 0 ? 1 : -1;
    for (const Monomial& term : difference.terms()) {
      if (term.product.symbols[0] >= first_value_symbol &&
          forms_.dependences_of({term.product, 1}).none() &&
          (term.factor < 0) != (index_factor < 0)) {
        bound_factor = term.factor;
      }
      const auto field = fields_.find(term.product.symbols[0]);
      if (field != fields_.end() && term.product.symbols[1] == no_symbol &&
          !field->second->bounded_axis) {
        field->second->bounded_axis = at(axis);
      }
    }
    // 4 * index < n: each thread takes four elements.
    const std::int64_t items =
        bound_factor == INT64_MIN ? 1 : whole_ratio(index_factor, -bound_factor).value_or(1);
    keep_least(guard_items_.at(at(axis)), items <= largest_block ? items : 1);
  }

  /// Looks for blockIdx * 16 + threadIdx.
  void read_wiring(const Polynomial& value, bool may_count_bytes) {
    for (const Monomial& term : value.terms()) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!term.product.has(block_symbol(axis))) {
          continue;
        }
        const Product rest = term.product.without(block_symbol(axis));
        if (!may_count_bytes && rest == Product{} && value.terms().size() == 1 && term.factor > 1 &&
            term.factor <= largest_tile) {
          keep_least(multipliers_.at(at(axis)), term.factor);
        }
        read_wired_pair(value, axis, rest, term.factor);
      }
    }
  }

  void read_wired_pair(const Polynomial& value, int axis, const Product& rest,
                       std::int64_t block_factor) {
    // Where both x and y add to it, as in a flat index, the nearer one spans the block.
    std::optional<std::pair<std::int64_t, int>> nearest;
    for (int thread_axis = 0; thread_axis < thread_axes; ++thread_axis) {
      const auto threads =
          whole_ratio(block_factor, value.factor_of(*rest.times({{thread_symbol(thread_axis)}})));
      if (threads > 1 && (!nearest || *threads < nearest->first)) {
        nearest = {*threads, thread_axis};
      }
    }
    if (nearest) {
      const auto [threads, thread_axis] = *nearest;
      keep_least(wired_spans_.at(at(thread_axis % warp_axis)),
                 threads * (thread_axis == warp_axis ? 32 : 1));
      keep_least(wired_tiles_.at(at(axis)), threads);
      found_.grid_axes.at(at(axis)).is_by_warps |= thread_axis == warp_axis;
    }
  }

  void read_increment(const Polynomial& counter, const Polynomial& increment) {
    const Dependences stride = forms_.dependences_of(increment);
    for (int axis = 0; axis < 3; ++axis) {
      strides_by_grid_.at(at(axis)) |= stride[span_symbol(axis)] || stride[count_symbol(axis)];
      found_.block_axes.at(at(axis)).loops |=
          stride[size_symbol(axis)] || (axis == 0 && stride[size_symbol(warp_axis)]);
      for (const Monomial& term : increment.terms()) {
        const std::optional<Product> threads = term.product.times({{thread_symbol(axis)}});
        const std::int64_t step =
            whole_ratio(term.factor, threads ? counter.factor_of(*threads) : 0).value_or(0);
        // A shorter step along x is a window that slides, not a block that strides.
        if (increment.terms().size() == 1 && step > 0 && step <= largest_block &&
            (axis == 0 ? step % 32 == 0 : step > 1)) {
          keep_least(loop_strides_.at(at(axis)), step);
        }
      }
    }
  }

  void describe_grid_axis(int axis) {
    GridAxis& described = found_.grid_axes.at(at(axis));
    const GlobalIndex& index = forms_.global_indices.at(at(axis));
    described.is_used = used_[global_symbol(axis)] || used_[block_symbol(axis)];
    const auto is_outside_loop = [&](const Dependences& store) {
      return store[global_symbol(axis)] && !store[span_symbol(axis)] && !store[count_symbol(axis)];
    };
    described.loops = described.is_used && strides_by_grid_.at(at(axis)) &&
                      std::ranges::none_of(stores_, is_outside_loop);
    if (!used_[global_symbol(axis)]) {
      return;
    }
    described.block_axis = at(index.thread_axis % warp_axis);
    described.items_are_spaced = index.spacing > 1;
    described.items_per_thread =
        index.spacing * std::max<std::int64_t>(guard_items_.at(at(axis)), 1);
    described.is_by_warps =
        index.thread_axis == warp_axis || (axis == 0 && guards_warps_ && !guards_threads_);
    found_.stores_by_block |= std::ranges::any_of(stores_, [&](const Dependences& store) {
      return store[block_symbol(axis)] && !store[global_symbol(axis)];
    });
  }

  void describe_block_axis(int axis) {
    BlockAxis& described = found_.block_axes.at(at(axis));
    const bool is_global =
        std::ranges::count(found_.grid_axes, at(axis), &GridAxis::block_axis) > 0;
    described.is_used_alone =
        used_[thread_symbol(axis)] ||
        (axis == 0 && (used_[thread_symbol(warp_axis)] || used_[lane_symbol]));
    described.is_used = is_global || described.is_used_alone;
    described.size_is_read =
        is_global || used_[size_symbol(axis)] || (axis == 0 && used_[size_symbol(warp_axis)]);
    if (!described.is_used_alone || described.loops) {
      return;
    }
    for (const std::int64_t extent :
         {wired_spans_.at(at(axis)), is_global ? 0 : loop_strides_.at(at(axis)),
          is_global ? 0 : unrolled_strides_.at(at(axis))}) {
      if (extent > 0 && extent <= largest_block) {
        keep_least(described.wired_extent, extent);
      }
    }
  }

  void describe_kernel() {
    found_.takes_tickets =
        used_.none() && std::ranges::count(program_.instructions, Op::atomic, &Instruction::op) > 0;

    found_.knows_its_lane = used_[lane_symbol] || used_[thread_symbol(warp_axis)];
    Dependences of_shape = used_;
    const bool block_is_read = std::ranges::any_of(found_.block_axes, &BlockAxis::size_is_read);
    const bool block_loops = std::ranges::any_of(found_.block_axes, &BlockAxis::loops);
    for (int axis = 0; axis < 3; ++axis) {
      of_shape.reset(global_symbol(axis));
      GridAxis& described = found_.grid_axes.at(at(axis));

      // Where threads loop over a row, the constant is the row's length, and no tile.
      if (described.is_used && !described.block_axis && !block_loops &&
          (wired_tiles_.at(at(axis)) > 0 || !block_is_read)) {
        const std::int64_t multiplier = multipliers_.at(at(axis));
        described.tile =
            described.is_by_warps || multiplier == 0 ? wired_tiles_.at(at(axis)) : multiplier;
      }
    }
    of_shape.reset(global_warp_symbol);
    const bool is_spaced = std::ranges::any_of(found_.grid_axes, &GridAxis::items_are_spaced);
    found_.is_shape_free =
        of_shape.none() && !is_spaced && program_.shared_arrays.empty() &&
        std::ranges::count(program_.instructions, Op::barrier, &Instruction::op) == 0;
  }

  using ByAxis = std::array<std::int64_t, 3>;

  const Program& program_;
  const Graph& graph_;
  const Flow& flow_;
  IndexForms forms_;
  Indexing found_;
  std::map<Symbol, FieldUse*> fields_;
  Dependences used_;  ///< by any address or comparison
  std::vector<Dependences> stores_;
  std::map<std::tuple<int, bool, Polynomial>, std::set<std::int64_t>> thread_offsets_;
  // By the block's axis, what the code suggests for its extent; 0 for nothing.
  ByAxis wired_spans_{};
  ByAxis loop_strides_{};
  ByAxis unrolled_strides_{};
  // By the grid's axis.
  ByAxis wired_tiles_{};
  ByAxis multipliers_{};
  ByAxis guard_items_{};
  std::array<bool, 3> strides_by_grid_{};
  bool guards_warps_ = false;
  bool guards_threads_ = false;
};

}  // namespace

Indexing find_indexing(const Program& program, const Graph& graph, const Flow& flow) {
  Indexing found = IndexingFinder(program, graph, flow, 3).find();
  // Code that counts through all axes of its block, as thread_rank() does, is served by one.
  if (found.block_axes[1].size_is_read &&
      std::ranges::none_of(found.grid_axes,
                           [](const GridAxis& axis) { return axis.block_axis.has_value(); })) {
    if (Indexing flat = IndexingFinder(program, graph, flow, 1).find();
        flat.grid_axes[0].block_axis) {
      return flat;
    }
  }
  return found;
}

}  // namespace smfit::ptx
