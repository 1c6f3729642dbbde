#include "ptx/opcodes.hpp"

#include <algorithm>
#include <unordered_map>

#include "ptx/module.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

struct Meaning {
  Op op = Op::unknown;
  Form form = Form::plain;
  Mode mode = Mode::plain;
};

template <class Value>
using Table = std::unordered_map<std::string_view, Value>;

/// Each row has the names of all that mean the same.
template <class Value>
Table<Value> table_of(std::initializer_list<std::pair<std::string_view, Value>> rows) {
  Table<Value> table;
  for (auto [names, value] : rows) {
    while (!names.empty()) {
      table[text::take_until(names, ' ')] = value;
    }
  }
  return table;
}

template <class Value>
std::optional<Value> look_up(const Table<Value>& table, std::string_view word) {
  const auto found = table.find(word);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

const Table<Meaning>& meanings() {
  using enum Op;
  static const auto table = table_of<Meaning>(
      {{"mov", {move}},
       {"cvta", {move, Form::address_cast}},
       {"isspacep", {is_in_space}},
       {"cvt", {convert}},
       {"add", {add}},
       {"sub", {subtract}},
       {"mul", {multiply}},
       {"mad fma", {multiply_add}},
       {"mul24", {multiply, Form::narrow_product}},
       {"mad24", {multiply_add, Form::narrow_product}},
       {"addc", {add, Form::carry_chain}},
       {"subc", {subtract, Form::carry_chain}},
       {"madc", {multiply_add, Form::carry_chain}},
       {"div", {divide}},
       {"rem", {remainder}},
       {"min", {least}},
       {"max", {greatest}},
       {"abs", {absolute}},
       {"neg", {negate}},
       {"setp", {compare}},
       {"set", {compare, Form::set}},
       {"selp", {select}},
       {"and", {bit_and}},
       {"or", {bit_or}},
       {"xor", {bit_xor}},
       {"not", {bit_not}},
       {"shl", {shift_left}},
       {"shr", {shift_right}},
       {"shf", {funnel_shift}},
       {"bfe", {bit_field}},
       {"bfi", {insert_field}},
       {"bmsk", {bit_mask}},
       {"prmt", {permute_bytes}},
       {"lop3", {logic_table}},
       {"popc", {count_bits}},
       {"clz", {leading_zeros}},
       {"bfind", {highest_bit}},
       {"brev", {reverse_bits}},
       {"copysign", {copy_sign}},
       {"sqrt", {square_root}},
       {"rsqrt", {reciprocal_root}},
       {"rcp", {reciprocal}},
       {"sin", {sine}},
       {"cos", {cosine}},
       {"ex2", {power_of_two}},
       {"lg2", {logarithm}},
       {"tanh", {hyperbolic_tangent}},
       {"sad dp4a dp2a testp slct cnot fns szext createpolicy txq suq vadd vsub vabsdiff vmin "
        "vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 "
        "vavrg4 vabsdiff4 vmin4 vmax4 vset4",
        {opaque}},
       {"membar fence", {nothing, Form::plain, Mode::fence}},
       {"prefetch prefetchu applypriority nanosleep griddepcontrol pmevent setmaxnreg", {nothing}},
       {"ld ldu", {load}},
       {"st", {store}},
       {"atom red", {atomic}},
       {"cp", {load, Form::copy}},
       {"mbarrier", {barrier, Form::mbarrier}},
       {"ldmatrix stmatrix movmatrix", {shuffle, Form::matrix_move}},
       {"mma wgmma", {shuffle, Form::product}},
       {"wmma", {shuffle, Form::wmma}},
       {"elect", {shuffle, Form::plain, Mode::elect}},
       {"tex tld4 suld", {load, Form::texture}},
       {"sust", {store, Form::texture}},
       {"shfl vote redux", {shuffle}},
       {"match", {shuffle, Form::plain, Mode::match}},
       {"activemask", {shuffle, Form::plain, Mode::active_mask}},
       {"bar barrier", {barrier}},
       {"bra", {branch}},
       {"brx", {branch, Form::indexed_branch}},
       {"call", {branch, Form::call}},
       {"ret", {exit, Form::function_return}},
       {"exit", {exit}},
       {"trap brkpt", {exit, Form::plain, Mode::trap}}});
  return table;
}

/// Modifiers that change nothing that is followed, such as those for caches.
bool is_harmless(std::string_view word) {
  static const auto table =
      table_of<bool>({{"rn noftz lo wide uni sync aligned to wrap ca cg cs lu cv wb wt weak cta "
                       "gpu sys red",
                       true}});
  return table.contains(word) || word.starts_with("L1::") || word.starts_with("L2::");
}

bool read_comparison(std::string_view word, Opcode& opcode) {
  static const auto table = table_of<Comparison>({{"lt lo ltu", {true, false, false}},
                                                  {"le ls leu", {true, true, false}},
                                                  {"gt hi gtu", {false, false, true}},
                                                  {"ge hs geu", {false, true, true}},
                                                  {"eq equ", {false, true, false}},
                                                  {"ne neu", {true, false, true}},
                                                  {"num", {true, true, true}},
                                                  {"nan", {}}});
  if (const std::optional<Comparison> comparison = look_up(table, word)) {
    opcode.instruction.comparison = *comparison;
    opcode.instruction.comparison.unordered = word.ends_with('u') || word == "nan";
    return true;
  }
  const bool joins = word == "and" || word == "or" || word == "xor";
  opcode.joined_by = joins ? meanings().at(word).op : opcode.joined_by;
  return joins;
}

/// Of an instruction that acts on memory or on other threads.
bool read_mode(std::string_view word, Opcode& opcode) {
  using enum Mode;
  Instruction& in = opcode.instruction;
  static const auto table = table_of<Mode>({{"up", up},
                                            {"down", down},
                                            {"bfly", butterfly},
                                            {"idx", indexed},
                                            {"ballot", ballot},
                                            {"all", all},
                                            {"any", any},
                                            {"uni", uniform},
                                            {"add min max and or xor popc", reduce},
                                            {"exch", exchange},
                                            {"cas", compare_and_swap},
                                            {"inc", increment},
                                            {"dec", decrement},
                                            {"arrive", arrive}});
  const std::optional<Mode> mode = look_up(table, word);
  if (in.mode == match && mode) {
    opcode.form = mode == all ? Form::match_all : opcode.form;
    return mode == any || mode == all;
  }
  in.mode = mode.value_or(in.mode);
  in.combining = mode == reduce && word != "popc" ? meanings().at(word).op : in.combining;
  return mode.has_value();
}

/// Returns whether it is understood.
bool read_modifier(std::string_view word, Opcode& opcode) {
  static const auto roundings = table_of<Rounding>({{"rzi", Rounding::toward_zero},
                                                    {"rmi", Rounding::down},
                                                    {"rpi", Rounding::up},
                                                    {"rni", Rounding::nearest},
                                                    {"rz", Rounding::real_toward_zero},
                                                    {"rm", Rounding::real_down},
                                                    {"rp", Rounding::real_up}});
  Instruction& in = opcode.instruction;
  if (in.op == Op::compare ? read_comparison(word, opcode)
                           : in.op > Op::opaque && in.op < Op::branch && read_mode(word, opcode)) {
    return true;
  }
  if (const std::optional<Space> space = parse_space(word)) {
    in.space = space.value();
    return true;
  }
  if (const std::optional<Rounding> rounding = look_up(roundings, word)) {
    in.rounding = *rounding;
  } else if (word == "hi" && opcode.form != Form::narrow_product) {
    opcode.takes_high_half = true;
  } else if (word == "cc") {
    opcode.sets_carry = true;
  } else if (word == "sat" || word == "clamp") {
    in.saturates = true;
  } else if (in.op == Op::funnel_shift && (word == "l" || word == "r")) {
    in.mode = word == "l" ? Mode::up : Mode::down;
  } else if (word == "shiftamt") {
    in.mode = Mode::shift_amount;
  } else if (word == "approx" || word == "full" || word == "ftz") {
    in.is_approximate = true;
  } else if (word == "nc") {
    in.may_be_stale = true;
  } else if (word == "volatile") {
    in.is_volatile = true;
  } else if (word == "relaxed" || word == "acquire" || word == "release" || word == "acq_rel") {
    in.is_volatile = in.is_strong = true;
    in.releases = word == "release" || word == "acq_rel";
  } else if (word == "cta" && in.op == Op::atomic) {
    in.is_beyond_proof = true;  // it is atomic only within its block
  } else if (word == "warp" && in.op == Op::barrier) {
    in.op = Op::warp_barrier;
  } else {
    return is_harmless(word) || opcode.form == Form::texture || opcode.form == Form::indexed_branch;
  }
  return true;
}

/// Roughly what ptxas makes of it: moves mostly vanish, and divisions become routines.
Effort effort_of(const Instruction& in, bool is_approximate) {
  const bool is_real = in.type.is_real() || in.source_type.is_real();
  const bool is_double = in.source_type.is_real() && in.source_type.bits == 64;
  if (in.op == Op::move || in.space == Space::parameter || (in.op == Op::convert && !is_real)) {
    return {0.25};
  }
  const bool divides = in.op == Op::divide || in.op == Op::remainder;
  if (divides && !is_real) {
    return {20, 0, 3};
  }
  if (divides || (in.op >= Op::square_root && in.op < Op::opaque)) {
    return is_approximate ? Effort{1, 0, 1} : is_double ? Effort{16, 8, 1, 1} : Effort{8, 0, 1, 1};
  }
  const bool computes = !in.accesses_memory() && in.op != Op::select;
  return {1, is_double && computes ? 1.0 : 0.0, in.op == Op::convert ? 1.0 : 0.0};
}

}  // namespace

Modifiers::Modifiers(std::string_view opcode) {
  for (text::take_until(opcode, '.'); !opcode.empty();) {
    words_.push_back(text::take_until(opcode, '.'));
  }
}

std::string_view Modifiers::take_any(std::string_view wanted) {
  std::string_view first;
  while (!wanted.empty()) {
    const std::string_view one = text::take_until(wanted, ' ');
    first = std::erase(words_, one) > 0 && first.empty() ? one : first;
  }
  return first;
}

std::array<int, 3> Modifiers::take_shape() {
  const auto found = std::ranges::find_if(words_, [](std::string_view word) {
    return word.starts_with('m') && parse_constant(word.substr(1));
  });
  std::string_view rest = found == words_.end() ? "" : found->substr(1);
  words_.erase(found, found == words_.end() ? found : found + 1);
  const auto size_before = [&](char letter) {
    const std::uint64_t size = parse_constant(text::take_until(rest, letter)).value_or(0);
    return size <= 256 ? static_cast<int>(size) : 0;
  };
  return {size_before('n'), size_before('k'), size_before('.')};
}

Space Modifiers::take_space() {
  return take("shared shared::cta shared::cluster") ? Space::shared
         : take("global")                           ? Space::global
                                                    : Space::generic;
}

namespace {

/// False if one of them is not modelled.
bool read_types_and_modifiers(std::string_view name, std::string_view rest, Opcode& opcode) {
  Instruction& in = opcode.instruction;
  bool has_type = false;
  bool is_understood = true;
  int elements = 1;
  while (!rest.empty()) {
    const std::string_view modifier = text::take_until(rest, '.');
    if (modifier == "u16x2" || modifier == "s16x2") {
      in.type =
          in.source_type = {modifier[0] == 's' ? Kind::signed_integer : Kind::unsigned_integer, 32};
      is_understood &= in.op == Op::add || in.op == Op::least || in.op == Op::greatest;
      opcode.form = Form::two_halves;
    } else if (const std::optional<Type> type = parse_type(modifier)) {
      in.source_type = {type->kind, std::min(type->bits, 64), type->is_bfloat};
      in.type = has_type ? in.type : in.source_type;
      has_type = true;
      if (type->bits > 64) {
        is_understood &= name == "mov" || name == "ld" || name == "st";
        opcode.form = Form::two_words;
        elements = 2;
      }
    } else if (modifier == "v2" || modifier == "v4" || modifier == "v8") {
      elements = modifier[1] - '0';
    } else {
      is_understood &= read_modifier(modifier, opcode);
    }
  }
  in.bytes = elements * in.type.bytes();
  return is_understood;
}

}  // namespace

Opcode decode_opcode(std::string_view word) {
  std::string_view rest = word;
  const std::string_view name = text::take_until(rest, '.');
  const Meaning meaning = look_up(meanings(), name).value_or(Meaning{});
  Opcode opcode{word, name, meaning.form, {.op = meaning.op, .mode = meaning.mode}};
  Instruction& in = opcode.instruction;
  for (const char letter : word) {
    in.spelling = (in.spelling ^ static_cast<unsigned char>(letter)) * 16'777'619;
  }
  in.is_cold = in.mode == Mode::trap;
  in.is_beyond_proof = in.mode == Mode::elect;  // CUDA does not say which lane wins
  if (opcode.form >= Form::mbarrier && opcode.form <= Form::wmma) {
    return opcode;
  }
  const bool is_understood = read_types_and_modifiers(name, rest, opcode);
  in.effort = effort_of(in, text::contains(word, ".approx") || text::contains(word, ".full"));
  // With no rounding named, ptxas may fuse a sum with the product before it.
  in.is_approximate |= (in.op == Op::add || in.op == Op::subtract) && in.type.is_real() &&
                       !text::contains(word, ".r");
  if (in.op == Op::compare && opcode.form == Form::plain) {
    in.type = {Kind::unsigned_integer, 1};
  } else if (text::contains(word, ".wide")) {
    in.type.bits = std::min(2 * in.type.bits, 64);
  }
  if (!is_understood && in.op != Op::nothing) {
    const bool is_pure = in.op <= Op::opaque && opcode.form != Form::address_cast &&
                         opcode.form != Form::carry_chain && in.op != Op::is_in_space;
    in.op = is_pure ? Op::opaque : Op::unknown;
    opcode.form = Form::plain;
  } else if (opcode.sets_carry || (opcode.takes_high_half && in.op == Op::multiply_add)) {
    opcode.form = Form::carry_chain;
  } else if (opcode.takes_high_half && in.op == Op::multiply) {
    in.op = Op::multiply_high;
  }
  return opcode;
}

}  // namespace smfit::ptx
