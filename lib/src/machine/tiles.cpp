// What a warp does with matrices. Their elements are moved exactly, but a product is only known to
// rest on its row, its column and its old sum. tests/code holds the layouts to a GPU's.
#include <algorithm>

#include "machine/runner.hpp"

namespace smfit::ptx {
namespace {

constexpr std::size_t warp_lanes = warp_size;
/// A fragment gives each of its eight lines to so many neighbouring lanes.
constexpr std::size_t line_lanes = 4;
constexpr std::uint64_t piece_bytes = 16;

/// How wgmma finds a tile. Its lines are the rows of A or the columns of B, each 32 bytes deep.
class TileDescriptor {
 public:
  explicit TileDescriptor(std::uint64_t bits)
      : start_(bytes_in(bits)),
        leading_(bytes_in(bits >> 16)),
        stride_(bytes_in(bits >> 32)),
        phase_(bits >> 49 & 7),
        width_(bits >> 62 == 0 ? piece_bytes : 256U >> (bits >> 62)) {}

  /// Of the first or the second 16 bytes of a line.
  [[nodiscard]] std::uint64_t along_line(std::uint64_t line, std::uint64_t piece) const {
    return swizzled(line / 8 * stride_ + line % 8 * width_ +
                    piece * (width_ == piece_bytes ? leading_ : piece_bytes));
  }
  /// In a transposed tile: of eight lines' halves, at one of their 16 depths.
  [[nodiscard]] std::uint64_t across_lines(std::uint64_t first_line, std::uint64_t depth) const {
    const std::uint64_t across = 2 * first_line;
    const bool is_plain = width_ == piece_bytes;
    return swizzled(across / width_ * (is_plain ? stride_ : leading_) + across % width_ +
                    depth / 8 * (is_plain ? leading_ : stride_) + depth % 8 * width_);
  }

 private:
  static std::uint64_t bytes_in(std::uint64_t field) { return (field & 0x3FFF) * piece_bytes; }

  [[nodiscard]] std::uint64_t swizzled(std::uint64_t offset) const {
    const std::uint64_t address = start_ + offset;
    return address ^ (address / 128 - phase_) % (width_ / piece_bytes) * piece_bytes;
  }

  std::uint64_t start_;
  std::uint64_t leading_;
  std::uint64_t stride_;
  std::uint64_t phase_;
  std::uint64_t width_;
};

}  // namespace

Runner::Fragments Runner::fragments_of(std::span<const Operand> sources, Lane first) {
  Fragments values;
  values.reserve(sources.size() * warp_lanes);
  for (const Operand& operand : sources) {
    for (Lane lane = first; lane < first + warp_size; ++lane) {
      values.push_back(operand.reg == no_register ? Value{operand.constant}
                                                  : column_of(operand.reg)[lane]);
    }
  }
  steps_ += std::ssize(values) / 4;
  return values;
}

Value Runner::blended(const Value& a, const Value& b, std::uint64_t salt) {
  const Value result = blend(a, b, salt);
  if (lineage_) {
    lineage_->add(result, a, b);
  }
  return result;
}

void Runner::use_whole_warp(const Instruction& in, std::span<const Lane> lanes) {
  const auto first = static_cast<Lane>(lanes[0] - lanes[0] % warp_size);
  const std::span<const Operand> sources = in.sources;
  const bool is_whole = lanes.size() == warp_lanes && std::ranges::all_of(lanes, [&](Lane lane) {
                          return waiting_pcs_[lane] == waiting_pcs_[first];
                        });
  if (!is_whole) {
    if (is_whole_block()) {
      const auto doubts = std::span(doubt_until_).subspan(first);
      report(Event::short_barrier, waiting_pcs_[lanes[0]], lanes[0], warp_lanes,
             std::ranges::max(doubts.first(std::min(doubts.size(), warp_lanes))) <= pc_);
    }
    for (const Lane lane : lanes) {
      for (const int result : program_.instructions[waiting_pcs_[lane]].results) {
        destination(result)[lane] = blend({lane}, {at(result)}, 0);
      }
    }
  } else if (in.mode == Mode::product) {
    const std::size_t rows = in.tiles.a_sources > 1 ? 16 : 8;
    multiply(in, lines_in_registers(sources.first(in.tiles.a_sources), rows, first),
             lines_in_registers(sources.subspan(in.tiles.a_sources, in.tiles.b_sources), 8, first),
             first);
  } else if (in.mode == Mode::opaque_product) {
    Value all;
    std::ranges::for_each(fragments_of(sources, first),
                          [&](const Value& one) { all = blended(all, one, in.spelling); });
    all.mark_if(all.is(trait::undefined), trait::chosen);  // it need not reach every result
    for (std::size_t index = 0; index < in.results.size() * warp_lanes; ++index) {
      destination(in.results[index / warp_lanes])[first + index % warp_lanes] =
          blended(all, {}, index);
    }
    steps_ += std::ssize(sources) * warp_size / 2;
  } else if (in.mode == Mode::rows_to_fragments || in.mode == Mode::fragments_to_rows) {
    move_matrices(in, first);
  }
}

/// Each matrix is eight rows of eight halves.
void Runner::move_matrices(const Instruction& in, Lane first) {
  const bool gives_rows = in.mode == Mode::fragments_to_rows;
  const Fragments given = fragments_of(in.sources, first);
  const std::size_t matrices =
      std::min<std::size_t>(gives_rows ? in.sources.size() : in.results.size(), 4);
  // Where a word is among the registers of a warp.
  const auto position = [](bool of_rows, std::size_t matrix, std::size_t row, std::size_t word) {
    return of_rows ? word * warp_lanes + 8 * matrix + row
                   : matrix * warp_lanes + line_lanes * row + word;
  };
  for (std::size_t index = 0; index < matrices * warp_lanes; ++index) {
    const std::size_t matrix = index / warp_lanes;
    const std::size_t row = index % warp_lanes / line_lanes;
    const std::size_t word = index % line_lanes;
    const auto half_at = [&](std::size_t column) {
      const auto [low, high] = halves_of(given[position(!gives_rows, matrix, column, row / 2)], 32);
      return row % 2 == 0 ? low : high;
    };
    Value value = in.tiles.a_is_transposed ? whole_of(half_at(2 * word), half_at(2 * word + 1), 32)
                                           : given[position(!gives_rows, matrix, row, word)];
    value.traits |= trait::exchanged;
    const std::size_t to = position(gives_rows, matrix, row, word);
    destination(in.results[to / warp_lanes])[first + to % warp_lanes] = value;
  }
  steps_ += static_cast<std::int64_t>(matrices * warp_lanes);
}

std::vector<Value> Runner::lines_in_registers(std::span<const Operand> sources, std::size_t lines,
                                              Lane first) {
  std::vector<Value> found(lines);
  const Fragments given = fragments_of(sources, first);
  for (std::size_t index = 0; index < given.size(); ++index) {
    Value& line = found[index / line_lanes % lines];
    line = blended(line, given[index]);
  }
  return found;
}

/// The readers, of whom each warp has one, take its pieces in turn.
std::vector<Value> Runner::lines_in_shared(const Instruction& in, bool is_a, std::size_t first_line,
                                           std::size_t lines, std::span<const Lane> readers) {
  const std::size_t operand = is_a ? 0 : in.tiles.a_sources;
  const bool is_transposed = is_a ? in.tiles.a_is_transposed : in.tiles.b_is_transposed;
  Value address = source(in, operand)[readers[0]];
  const TileDescriptor tile(address.bits);
  std::vector<Value> found(lines);
  for (std::size_t piece = 0; piece < 2 * lines; ++piece) {
    const std::size_t line = is_transposed ? piece / 16 * 8 : piece / 2;
    const Lane reader = readers[piece % readers.size()];
    address.bits = in.sources[operand + 1].constant +
                   (is_transposed ? tile.across_lines(first_line + line, piece % 16)
                                  : tile.along_line(first_line + line, piece % 2));
    Location location = locate(in, address, reader);
    start_flight(in, location, reader);
    for (std::size_t word = 0; word < 4; ++word, location.address += 4) {
      Value& own = found[line + (is_transposed ? 2 * word : 0)];
      own = blended(own, read(in, location, 4, reader));
    }
  }
  // Two lines share their words there, so what is unwritten may be the other's.
  for (std::size_t line = 0; is_transposed && line < lines; line += 2) {
    found[line].mark_if(found[line].is(trait::undefined), trait::chosen);
    found[line + 1] = blended(found[line], {});
  }
  steps_ += static_cast<std::int64_t>(24 * lines);
  return found;
}

void Runner::multiply(const Instruction& in, std::span<const Value> rows,
                      std::span<const Value> columns, Lane first) {
  const std::size_t first_sum = in.sources.size() - in.results.size();
  const bool adds = in.mode == Mode::product || source(in, first_sum - 1)[first].bits % 2 != 0;
  const Fragments sums = fragments_of(std::span(in.sources).subspan(first_sum), first);
  const std::size_t width = in.tiles.has_packed_sums ? 2 : 1;
  for (std::size_t index = 0; index < in.results.size(); ++index) {
    Value* const results = destination(in.results[index]) + first;
    // A lane has two neighbouring elements of one row, then of the row 8 below, and so on 8 columns
    // on.
    const std::size_t element = index * width;
    for (std::size_t lane = 0; lane < warp_lanes; ++lane) {
      const std::size_t row = (lane / line_lanes + element / 2 % 2 * 8) % rows.size();
      const std::size_t column = element / 4 * 8 + lane % line_lanes * 2 + element % 2;
      Value sum = blended(adds ? sums[index * warp_lanes + lane] : Value{}, rows[row], in.spelling);
      for (std::size_t part = 0; part < width; ++part) {
        sum = blended(sum, columns[(column + part) % columns.size()]);
      }
      results[lane] = sum;
    }
  }
  steps_ += std::ssize(sums) / 4;
}

void Runner::multiply_in_groups(const Instruction& in, const Lanes& lanes) {
  ++machine_.clock_;
  group_products_.resize((threads_.size() + warp_group_size - 1) / warp_group_size * 4);
  // Each whole warp's first lane, by its group and the tile that it takes for B.
  std::map<std::pair<int, std::uint64_t>, Lanes> warps;
  for (std::size_t index = 0; index + warp_lanes <= lanes.size(); ++index) {
    if (const Lane first = lanes[index];
        first % warp_size == 0 && lanes[index + warp_lanes - 1] == first + warp_size - 1) {
      warps[{first / warp_group_size, source(in, in.tiles.a_sources)[first].bits}].push_back(first);
      ++group_products_[first / warp_lanes];
    }
  }
  const std::size_t column_count = in.results.size() * (in.tiles.has_packed_sums ? 4 : 2);
  for (const auto& [key, firsts] : warps) {
    const std::vector<Value> columns = lines_in_shared(in, false, 0, column_count, firsts);
    for (const Lane& first : firsts) {
      multiply(in,
               in.tiles.a_is_shared
                   ? lines_in_shared(in, true, first / warp_lanes % 4 * 16, 16, {&first, 1})
                   : lines_in_registers(std::span(in.sources).first(4), 16, first),
               columns, first);
    }
  }
}

void Runner::find_partial_groups() {
  const std::vector<Instruction>& code = program_.instructions;
  for (std::size_t warp = 0; warp < group_products_.size() && is_whole_block(); ++warp) {
    if (group_products_[warp] >
        std::ranges::min(std::span(group_products_).subspan(warp / 4 * 4, 4))) {
      const auto pc =
          std::ranges::find(code, Mode::group_product, &Instruction::mode) - code.begin();
      report(Event::short_barrier, static_cast<std::size_t>(pc),
             static_cast<Lane>(warp * warp_lanes), warp_group_size, !has_doubt_);
    }
  }
}

}  // namespace smfit::ptx
