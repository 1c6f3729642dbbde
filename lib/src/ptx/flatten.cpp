// From a kernel's text to a Program: labels become positions, and calls are inlined.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <smfit/error.hpp>

#include "ptx/builder.hpp"
#include "support/text.hpp"

namespace smfit::ptx {
namespace {

/// One function, as called from one place.
struct Frame {
  /// By name and scope: inline assembly repeats labels, in braces of their own.
  std::map<std::pair<std::string_view, int>, std::size_t> labels;
  std::string_view last_label;
  std::map<std::string_view, std::vector<std::string_view>> branch_tables;
  struct Jump {
    std::size_t from;
    std::string_view label;
    std::vector<int> scopes;
  };
  std::vector<Jump> jumps;
  std::vector<std::size_t> returns;
};

/// Turns each load from a fixed place in a parameter into a move from a register.
void name_fields(Builder& builder) {
  Program& program = builder.program;
  std::vector<int> definitions(at(program.register_count));
  for (const Instruction& in : program.instructions) {
    std::ranges::for_each(in.results, [&](int result) { ++definitions[at(result)]; });
  }
  std::map<int, std::uint64_t> constants;
  const auto value_of = [&](const Operand& operand) {
    const auto known = constants.find(operand.reg);
    return operand.reg == no_register ? std::optional(operand.constant)
           : known != constants.end() ? std::optional(known->second)
                                      : std::nullopt;
  };
  std::map<std::pair<std::uint64_t, int>, int> registers;
  for (Instruction& in : program.instructions) {
    const auto first =
        in.sources.empty() || in.results.size() != 1 ? std::nullopt : value_of(in.sources[0]);
    if (!first || *first >> space_shift != static_cast<int>(Space::parameter)) {
      continue;
    }
    if (const auto added = in.op == Op::move  ? 0
                           : in.op == Op::add ? value_of(in.sources.back())
                                              : std::nullopt;
        added && definitions[at(in.results[0])] == 1) {
      constants[in.results[0]] = *first + *added;
    }
    const std::uint64_t address = *first + static_cast<std::uint64_t>(in.offset);
    const auto [parameter, offset] = part_of(address, buffer_shift);
    if (in.op == Op::load && parameter < program.parameters.size() && offset >= 0 &&
        offset + in.bytes <= program.parameters[parameter].bytes) {
      const auto [field, is_new] = registers.try_emplace({address, in.type.bits});
      if (is_new) {
        program.fields.push_back(
            {parameter, offset, in.type, field->second = builder.new_register()});
      }
      in.op = Op::move;
      in.space = Space::generic;
      in.effort = {};
      in.sources = {{field->second}};
    }
  }
}

class Flattener {
 public:
  explicit Flattener(const Module& module) : module_(module), builder_(module) {}

  Program flatten(const Function& kernel) && {
    Scope scope;
    std::vector<Parameter>& parameters = builder_.program.parameters;
    if (kernel.parameters.size() >= first_variable) {
      throw InputError("it has too many parameters");
    }
    for (const Variable& declared : kernel.parameters) {
      scope.variables[declared.name] = {
          no_register,
          generic_base(Space::parameter) + base_address(parameters.size(), buffer_shift)};
      if (constexpr int most_bytes = 32'764; declared.bytes > most_bytes) {
        throw InputError("a parameter is too large");
      }
      parameters.push_back(
          {static_cast<int>(declared.bytes), declared.is_array, declared.type.is_real()});
    }
    add_function(kernel, std::move(scope));
    builder_.statement.guard = no_register;
    builder_.emit({.op = Op::exit});
    name_fields(builder_);
    place_tiles(builder_.program);
    builder_.program.files = module_.files;
    builder_.program.is_of_triton = module_.variables.contains("global_smem") ||
                                    (kernel.directives.contains(".reqntid") &&
                                     text::contains(module_.text.substr(0, 100), "LLVM NVPTX"));
    return std::move(builder_.program);
  }

 private:
  [[nodiscard]] std::vector<Instruction>& code() { return builder_.program.instructions; }

  void add_function(const Function& function, Scope parameters) {
    callers_.push_back(&function);
    std::vector<Scope> outer = std::exchange(builder_.scopes, {std::move(parameters)});
    Frame frame;
    Scanner scanner(function.body);
    std::vector<std::string_view> words;
    for (std::string_view word = scanner.next(); !word.empty(); word = scanner.next()) {
      if (++words_read_ > 40 * max_instructions) {
        throw InputError("it is too long");
      }
      if (word == ";") {
        builder_.statement.text_offset =
            static_cast<std::size_t>(word.data() - module_.text.data());
        add_statement(words, frame);
        words.clear();
      } else if (!words.empty() || !read_structure(word, scanner, frame)) {
        words.push_back(word);
      }
    }
    resolve_jumps(frame);
    builder_.scopes = std::move(outer);
    callers_.pop_back();
  }

  /// Returns whether the word starts a scope, label or source position, and not a statement.
  bool read_structure(std::string_view word, Scanner& scanner, Frame& frame) {
    constexpr std::size_t most_scopes = 64;
    std::vector<Scope>& scopes = builder_.scopes;
    if (word == "{" && scopes.size() < most_scopes) {
      scopes.push_back({++scope_count_});
    } else if (word == "}" && scopes.size() > 1) {
      scopes.pop_back();
    } else if (word == ".loc") {
      read_position(scanner.rest_of_line());
    } else if (scanner.peek() == ":") {
      scanner.next();
      frame.labels[{frame.last_label = word, scopes.back().number}] = code().size();
    } else {
      return false;
    }
    return true;
  }

  /// A line within CUDA's or Triton's own functions would tell the user nothing.
  [[nodiscard]] bool is_users_file(int file) const {
    const auto named = module_.files.find(file);
    const std::string path = named == module_.files.end() ? "" : text::lower_case(named->second);
    const std::size_t include = path.find("/include/");
    const bool is_of_toolkit =
        include != std::string::npos &&
        (text::contains(path, "/targets/") || text::contains(path, "/nvidia/") ||
         path.rfind("/cuda", include) != std::string::npos);
    return !is_of_toolkit && !path.starts_with("/usr/include/") &&
           !text::contains(path, "triton/language/");
  }

  void read_position(Words words) {
    const auto position_at = [&](auto word) {
      Position position{};
      for (int& part : position) {
        part = word < words.end() ? static_cast<int>(parse_constant(*word++).value_or(0)) : 0;
      }
      return position;
    };
    const Position position = position_at(words.begin());
    const SourcePosition own{position[0], position[1]};
    Origin origin{own, {}};
    if (const auto caller = std::ranges::find(words, "inlined_at"); caller != words.end()) {
      const Position call = position_at(caller + 1);
      origin = origins_.contains(call) ? origins_.at(call) : Origin{{call[0], call[1]}, {}};
      origin.second = is_users_file(own.file) ? own : origin.second;
      origins_[position] = origin;
    }
    std::tie(builder_.statement.position, builder_.statement.helper) = origin;
  }

  void resolve_jumps(const Frame& frame) {
    for (const Frame::Jump& jump : frame.jumps) {
      const auto scope = std::find_if(jump.scopes.rbegin(), jump.scopes.rend(), [&](int one) {
        return frame.labels.contains({jump.label, one});
      });
      if (scope == jump.scopes.rend()) {
        throw InputError(fmt::format("it has no label {:.80}", jump.label));
      }
      code()[jump.from].target = frame.labels.at({jump.label, *scope});
    }
    for (const std::size_t from : frame.returns) {
      code()[from].target = code().size();
    }
  }

  void add_statement(Words words, Frame& frame) {
    Instruction& statement = builder_.statement;
    statement.guard = no_register;
    if (words.size() > 2 && words[0] == "@") {
      statement.guard_is_negated = words[1] == "!";
      words = words.subspan(statement.guard_is_negated ? 2 : 1);
      statement.guard = builder_.operand_of(words.first(1)).reg;
      words = words.subspan(1);
    }
    if (words.empty()) {
      return;
    }
    if (words[0] == ".branchtargets") {
      std::ranges::remove_copy(words.subspan(1),
                               std::back_inserter(frame.branch_tables[frame.last_label]), ",");
    } else if (words[0][0] == '.') {
      builder_.declare(words);
    } else if (has_expression(words.subspan(1))) {
      builder_.emit_unknown("an expression for an operand");
    } else {
      add_instruction(decode_opcode(words[0]), split_at_commas(words.subspan(1)), frame);
    }
  }

  void add_instruction(Opcode opcode, const std::vector<Words>& operands, Frame& frame) {
    const bool is_simple = opcode.form < Form::copy || opcode.form == Form::function_return;
    if (const std::size_t skip = code().size();
        !is_simple && builder_.statement.guard != no_register) {
      // These have guards of their own.
      builder_.statement.guard_is_negated = !builder_.statement.guard_is_negated;
      builder_.emit({.op = Op::branch});
      builder_.statement.guard = no_register;
      add_instruction(std::move(opcode), operands, frame);
      code()[skip].target = code().size();
    } else if (opcode.form == Form::call) {
      add_call(operands);
    } else if (opcode.form == Form::indexed_branch && operands.size() == 2) {
      add_indexed_branch(builder_.operand_of(operands[0]), address_in(operands[1]).base, frame);
    } else if (opcode.instruction.op == Op::branch) {
      add_jump(operands.empty() ? "" : address_in(operands[0]).base, frame);
    } else if (opcode.form == Form::function_return && callers_.size() > 1) {
      frame.returns.push_back(code().size());
      builder_.emit({.op = Op::branch});
    } else {
      builder_.add_statement(std::move(opcode), operands);
    }
  }

  void add_jump(std::string_view label, Frame& frame) {
    Frame::Jump& jump = frame.jumps.emplace_back(Frame::Jump{code().size(), label});
    std::ranges::transform(builder_.scopes, std::back_inserter(jump.scopes), &Scope::number);
    builder_.emit({.op = Op::branch, .effort = {1}});
  }

  void add_indexed_branch(Operand index, std::string_view table, Frame& frame) {
    std::uint64_t number = 0;
    for (const std::string_view label : frame.branch_tables[table]) {
      builder_.statement.guard =
          builder_
              .compute(Op::compare, {Kind::unsigned_integer, 32}, {index, {no_register, number++}})
              .reg;
      code().back().comparison.equal = true;
      builder_.statement.guard_is_negated = false;
      add_jump(label, frame);
      builder_.statement.guard = no_register;
    }
    builder_.emit_unknown("a jump past the end of its table");
  }

  /// call (result), name, (arguments)
  void add_call(const std::vector<Words>& operands) {
    const auto named =
        std::ranges::find_if(operands, [](Words operand) { return operand.size() == 1; });
    const std::string_view name = named == operands.end() ? "" : (*named)[0];
    const auto callee = module_.functions.find(name);
    if (name == "vprintf") {
      builder_.emit({.op = Op::nothing, .is_cold = true, .is_beyond_proof = true, .effort = {20}});
      return;
    }
    if (name == "__assertfail") {
      builder_.emit({.op = Op::exit, .mode = Mode::trap, .is_cold = true});
      return;
    }
    if (callee == module_.functions.end() || std::ssize(callers_) > max_call_depth ||
        std::ranges::count(callers_, &callee->second) > 0) {
      builder_.emit_unknown(fmt::format("a recursive, indirect or external call of {:.80}", name));
      return;
    }
    Scope called;
    const auto bind = [&](const std::vector<Variable>& formal, Words actual) {
      const std::vector<Words> items = items_of(actual);
      for (std::size_t index = 0; index < std::min(items.size(), formal.size()); ++index) {
        const Operand* passed = builder_.variable_named(address_in(items[index]).base);
        if (passed == nullptr) {
          builder_.emit_unknown("a call that passes registers");
        } else {
          called.variables[formal[index].name] = *passed;
        }
      }
    };
    if (named != operands.begin()) {
      bind(callee->second.results, operands[0]);
    }
    if (named + 1 != operands.end()) {
      bind(callee->second.parameters, named[1]);
    }
    add_function(callee->second, std::move(called));
  }

  using Position = std::array<int, 3>;  ///< file, line and column
  using Origin =
      std::pair<SourcePosition, SourcePosition>;  ///< an Instruction's position and helper

  const Module& module_;
  Builder builder_;
  std::vector<const Function*> callers_;
  std::map<Position, Origin> origins_;
  std::size_t words_read_ = 0;
  int scope_count_ = 0;
};

}  // namespace

Program flatten_kernel(const Module& module, std::string_view name) {
  const auto kernel = module.functions.find(name);
  if (kernel == module.functions.end() || !kernel->second.is_kernel) {
    throw InputError("it has no such kernel");
  }
  return Flattener(module).flatten(kernel->second);
}

}  // namespace smfit::ptx
