// A kernel as one flat list of instructions, with its calls inlined. A `pc` is a position in it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace smfit::ptx {

// Past these, a kernel is not read. docs/recommend.md states them.
inline constexpr std::size_t max_instructions = 60'000;
inline constexpr int max_registers = 65'000;
inline constexpr int max_call_depth = 16;

enum class Op {
  // Arithmetic, which ptx/arithmetic.cpp evaluates.
  move,
  add,
  subtract,
  multiply,
  multiply_add,
  negate,
  shift_left,
  convert,
  compare,
  select,
  bit_and,
  multiply_high,
  divide,
  remainder,
  least,
  greatest,
  absolute,
  bit_or,
  bit_xor,
  bit_not,
  shift_right,
  funnel_shift,
  bit_field,
  insert_field,
  bit_mask,
  permute_bytes,
  logic_table,
  count_bits,
  leading_zeros,
  highest_bit,
  reverse_bits,
  carry,  ///< of a + b + c
  pack,
  unpack,
  is_in_space,
  copy_sign,
  square_root,
  reciprocal_root,
  reciprocal,
  sine,
  cosine,
  power_of_two,
  logarithm,
  hyperbolic_tangent,
  opaque,   ///< its results depend on its sources alone, in a way that is not followed
  nothing,  ///< a hint, a fence or a wait for copies, which changes no value
  unknown,  ///< it may do anything
  load,
  store,
  atomic,
  shuffle,  ///< any exchange within a warp, or its work on a matrix
  warp_barrier,
  barrier,  ///< of __syncthreads() and its kin, or an mbarrier
  branch,
  exit,
};

/// Which form of its operation an instruction has.
enum class Mode {
  plain,
  // Of a shuffle; the first two also of a funnel shift.
  up,
  down,
  butterfly,
  indexed,
  ballot,
  all,
  any,
  uniform,
  match,
  active_mask,
  elect,
  // Of a shuffle that needs its whole warp. `Tiles` says more.
  meet,
  rows_to_fragments,  ///< from 8 lanes with a row each to 32 with a word each, as ldmatrix does
  fragments_to_rows,
  product,         ///< of mma. Its sources are A, B and C
  opaque_product,  ///< each result may rest on any lane's sources
  group_product,   ///< of wgmma. Its sources are A, B, whether to add C, and C
  // Of an mbarrier, whose address comes first.
  set_up,
  signal,  ///< so many arrivals, bytes to expect, and arrivals that later phases will lack
  await_phase,
  // Of an atomic. A barrier and a shuffle can reduce too.
  reduce,
  exchange,
  compare_and_swap,
  increment,
  decrement,
  arrive,        ///< at a barrier, without waiting
  fetch,         ///< of an opaque one: it reads a texture
  trap,          ///< of an exit
  shift_amount,  ///< of highest_bit
  // Of Op::nothing.
  fence,
  start_bulk_copy,  ///< of so many bytes
  commit_group,
  await_groups,  ///< all but the latest `offset`
  await_all,
};

/// Accesses to shared memory that go on after their instruction, until they are waited for.
enum class Queue : std::uint8_t { none, copies, bulk_loads, bulk_stores, products };

/// The operands of an instruction on matrices. One that lies in shared memory is two sources: its
/// descriptor, and the address of its array.
struct Tiles {
  std::uint8_t a_sources = 0;
  std::uint8_t b_sources = 0;
  bool a_is_shared = false;
  bool a_is_transposed = false;
  bool b_is_transposed = false;
  bool has_packed_sums = false;  ///< a register of C holds two columns
};

enum class Kind { unsigned_integer, signed_integer, real };

/// Of two halves or bfloat16s in a word: it takes four bytes, but is no float.
inline constexpr int half_pair_bits = 31;

struct Type {
  Kind kind = Kind::unsigned_integer;
  int bits = 64;
  bool is_bfloat = false;  ///< in place of a half

  [[nodiscard]] constexpr int bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] constexpr bool is_real() const { return kind == Kind::real; }
};

enum class Space { generic, global, shared, local, constant, parameter };

/// The outcomes for which a comparison holds.
struct Comparison {
  bool less = false;
  bool equal = false;
  bool greater = false;
  bool unordered = false;
};

enum class Rounding {
  none,  ///< to the nearest number of the result's type
  // To a whole number.
  toward_zero,
  down,
  up,
  nearest,
  // To a neighbouring number of the result's type.
  real_toward_zero,
  real_down,
  real_up,
};

// The first registers of every program. Those of an axis follow one another: x, y, z.
inline constexpr int thread_index = 0;  ///< threadIdx
inline constexpr int block_size = 3;    ///< blockDim
inline constexpr int block_index = 6;   ///< blockIdx
inline constexpr int grid_size = 9;     ///< gridDim
inline constexpr int lane_index = 12;
inline constexpr int dynamic_shared_size = 13;
inline constexpr int grid_workspace = 14;  ///< the high half of its address, if cooperative
inline constexpr int unrepeatable = 15;    ///< a clock, or where and how the block runs
inline constexpr int first_free_register = 16;
inline constexpr int no_register = -1;

// Addresses are made up, so that one tells its space and its variable or buffer.
inline constexpr int space_shift = 60;
inline constexpr int buffer_shift = 48;
inline constexpr int shared_array_shift = 24;  ///< shared and local addresses have 32 bits
inline constexpr int local_array_shift = 20;
inline constexpr std::size_t first_variable = 2048;  ///< the buffers of parameters come before

inline constexpr int buffer_alignment = 256;  ///< as cudaMalloc promises

/// Where the barrier of a cooperative launch counts blocks.
inline constexpr std::uint64_t grid_workspace_address = std::uint64_t{1} << 32;

[[nodiscard]] constexpr std::uint64_t generic_base(Space space) {
  return space == Space::global ? 0 : static_cast<std::uint64_t>(space) << space_shift;
}
/// In the middle of its range, so that an offset below it stays in the range.
[[nodiscard]] constexpr std::uint64_t base_address(std::size_t index, int shift) {
  return (2 * std::uint64_t{index} + 3) << (shift - 1);
}

/// Where an address lies: in which array or buffer, and how far from its start.
struct Part {
  std::size_t index = 0;  ///< very large if it lies below them all
  std::int64_t offset = 0;
};
[[nodiscard]] constexpr Part part_of(std::uint64_t address, int shift) {
  address &= shift < 32 ? UINT32_MAX : (std::uint64_t{1} << space_shift) - 1;
  const std::uint64_t index = (address >> shift) - 1;
  return {static_cast<std::size_t>(index),
          static_cast<std::int64_t>(address - ((2 * index + 3) << (shift - 1)))};
}

/// A register's or loop's number as an index.
[[nodiscard]] constexpr std::size_t at(int number) {
  return static_cast<std::size_t>(number);
}

struct Operand {
  int reg = no_register;
  std::uint64_t constant = 0;
};

/// What a warp's instructions take of an SM.
struct Effort {
  double issues = 0;
  double double_precision = 0;
  double special_functions = 0;
  double slow_paths =
      0;  ///< exact divisions and roots, whose branch no instruction is moved across

  void add(const Effort& other, double times) {
    issues += other.issues * times;
    double_precision += other.double_precision * times;
    special_functions += other.special_functions * times;
    slow_paths += other.slow_paths * times;
  }
};

/// Both need -lineinfo.
struct SourcePosition {
  int file = 0;
  int line = 0;

  friend bool operator==(const SourcePosition&, const SourcePosition&) = default;
};

struct Instruction {
  Op op = Op::opaque;
  Type type;         ///< of its results
  Type source_type;  ///< of its first two sources
  Comparison comparison;
  Rounding rounding = Rounding::none;
  Mode mode = Mode::plain;
  Op combining = Op::add;  ///< of Mode::reduce
  bool saturates = false;
  std::uint32_t spelling = 0;  ///< a hash of its opcode, which tells unlike functions apart
  int guard = no_register;
  bool guard_is_negated = false;
  std::vector<int> results;
  std::vector<Operand> sources;  ///< of an access, the address first

  Space space = Space::generic;
  std::int64_t offset = 0;
  int bytes = 0;              ///< that one thread accesses
  std::size_t target = 0;     ///< of a branch
  bool is_volatile = false;   ///< another thread may be meant to change what it reads
  bool is_strong = false;     ///< it is relaxed, acquires or releases, as of a cuda::atomic
  bool releases = false;      ///< it has a fence before it
  bool may_be_stale = false;  ///< as __ldg, it need not see what the kernel has written
  bool is_of_warp = false;    ///< a part of an access that a warp makes together
  bool is_untyped = false;    ///< it moves bytes, so its type is not that of the elements
  Queue queue = Queue::none;  ///< that it joins, commits, awaits or hands to an mbarrier
  Tiles tiles;
  int least_alignment = 1;      ///< of a part of a wider access
  bool is_approximate = false;  ///< the GPU's last bits may differ from the exact result's
  bool is_clipped = false;      ///< as a surface's access, it is dropped past the edge
  bool is_cold = false;  ///< a trap, printf or the like, which a working kernel seldom reaches
  bool is_beyond_proof = false;  ///< it can go wrong in a way that is not followed
  Effort effort;
  SourcePosition position;  ///< in the kernel's own body
  SourcePosition helper;    ///< in the innermost of the user's inlined functions, if it is in one
  std::size_t text_offset = 0;  ///< of its statement, in the module

  [[nodiscard]] bool accesses_memory() const {
    return op == Op::load || op == Op::store || op == Op::atomic;
  }
  [[nodiscard]] bool needs_whole_warp() const {
    return mode >= Mode::meet && mode <= Mode::group_product;
  }
  [[nodiscard]] bool is_of_mbarrier() const {
    return mode >= Mode::set_up && mode <= Mode::await_phase;
  }
  /// Those of an access, barrier or exchange that say where and with whom, rather than what.
  [[nodiscard]] std::span<const Operand> directing_sources() const {
    const std::span<const Operand> all = sources;
    const std::size_t one = std::min<std::size_t>(all.size(), 1);
    return accesses_memory()        ? all.first(one)
           : needs_whole_warp()     ? all.first(0)
           : op == Op::shuffle      ? all.subspan(one)
           : op == Op::warp_barrier ? all
           : op == Op::barrier      ? all.first(all.size() - (mode == Mode::reduce ? one : 0))
                                    : all.first(0);
  }
  /// Of two atomics: they leave the same in either order.
  [[nodiscard]] bool commutes_with(const Instruction& other) const {
    return spelling == other.spelling && mode == Mode::reduce && !type.is_real();
  }
  /// nvcc passes a packed struct's members at any offset.
  [[nodiscard]] bool is_packed() const {
    return accesses_memory() && space == Space::parameter && offset % bytes != 0;
  }
  [[nodiscard]] int alignment() const { return is_packed() ? 1 : std::max(bytes, least_alignment); }
  [[nodiscard]] bool may_access_global() const {
    return accesses_memory() && (space == Space::global || space == Space::generic);
  }
};

struct Parameter {
  int bytes = 0;
  bool is_struct = false;
  bool is_real = false;  ///< as declared; newer PTX declares only a size
};

/// A part of a parameter that the kernel reads. Its register holds it from the start.
struct Field {
  std::size_t parameter = 0;
  std::int64_t offset = 0;
  Type type;
  int reg = no_register;
};

struct Array {
  std::int64_t bytes = 0;  ///< 0 for the dynamic shared one, or one that is defined elsewhere
  std::string name;
  std::int64_t alignment = 1;
  bool is_preset = false;  ///< shared memory that may be used before the kernel writes it
};

struct Program {
  std::vector<Instruction> instructions;
  int register_count = first_free_register;
  std::vector<Parameter> parameters;
  std::vector<Field> fields;
  std::vector<Array> shared_arrays;
  std::vector<Array> local_arrays;
  std::vector<Array> variables;  ///< in global and constant memory
  std::map<int, std::string> files;
  bool is_of_triton = false;
  /// What each Op::unknown stands for, by its pc.
  std::map<std::size_t, std::string> unknowns;

  /// Not if the kernel reads less than all eight bytes there: an int can look like a pointer
  /// together with the stale padding after it.
  [[nodiscard]] bool may_be_pointer(std::size_t parameter, std::size_t offset) const {
    const auto reads = [&](bool whole) {
      return std::ranges::any_of(fields, [&](const Field& field) {
        return field.parameter == parameter &&
               static_cast<std::size_t>(field.offset) / 8 == offset / 8 &&
               (field.type.bits == 64) == whole;
      });
    };
    return reads(true) || !reads(false);
  }
  [[nodiscard]] bool has_dynamic_shared() const {
    return std::ranges::count(shared_arrays, 0, &Array::bytes) > 0;
  }
};

[[nodiscard]] inline bool reads_register(const Program& program, int reg) {
  return std::ranges::any_of(program.instructions, [&](const Instruction& in) {
    return std::ranges::count(in.sources, reg, &Operand::reg) > 0;
  });
}

}  // namespace smfit::ptx
