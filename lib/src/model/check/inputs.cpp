#include "model/check/inputs.hpp"

#include <algorithm>
#include <cstring>

namespace smfit::checking {
namespace {

std::uint64_t add_buffer(ptx::Inputs& inputs, std::size_t parameter,
                         std::optional<std::int64_t> bytes) {
  inputs.buffers.push_back({parameter, bytes});
  return ptx::base_address(std::min(inputs.buffers.size(), ptx::first_variable) - 1,
                           ptx::buffer_shift);
}

/// 0 unless the pointer was given as a number.
std::uint64_t given_address(const KernelCode& code, std::size_t parameter) {
  const Argument* argument = code.arguments.empty() ? nullptr : &code.arguments[parameter];
  const auto* typed = std::get_if<TypedNumber>(argument);
  const auto* address = typed != nullptr ? std::get_if<std::int64_t>(&typed->value)
                                         : std::get_if<std::int64_t>(argument);
  return address != nullptr ? static_cast<std::uint64_t>(*address) : 0;
}

class PointerMover {
 public:
  PointerMover(const std::vector<Allocation>& allocations, ptx::Inputs& inputs)
      : allocations_(allocations), inputs_(inputs) {}

  void move_within(std::vector<std::byte>& bytes, const ptx::Program& program,
                   std::size_t parameter) {
    for (std::size_t offset = 0; offset + sizeof(std::uint64_t) <= bytes.size();
         offset += sizeof(std::uint64_t)) {
      std::uint64_t pointer = 0;
      std::memcpy(&pointer, &bytes[offset], sizeof pointer);
      // One just past a buffer is its end, unless another starts there.
      const Allocation* home = holder_of(pointer);
      if (home = home != nullptr ? home : holder_of(pointer - 1);
          home != nullptr && program.may_be_pointer(parameter, offset)) {
        const auto [base, is_new] = bases_.try_emplace(home->address);
        base->second = is_new ? add_buffer(inputs_, parameter, home->bytes) : base->second;
        pointer += base->second - home->address;
        std::memcpy(&bytes[offset], &pointer, sizeof pointer);
      }
    }
  }

 private:
  [[nodiscard]] const Allocation* holder_of(std::uint64_t pointer) const {
    const auto found = std::ranges::find_if(allocations_, [&](const Allocation& one) {
      return pointer - one.address < static_cast<std::uint64_t>(one.bytes);
    });
    return found == allocations_.end() ? nullptr : &*found;
  }

  const std::vector<Allocation>& allocations_;
  ptx::Inputs& inputs_;
  std::map<std::uint64_t, std::uint64_t> bases_;
};

}  // namespace

ptx::Inputs inputs_of(const KernelCode& code, std::span<const Guess> guesses) {
  const ptx::Analysis& analysis = *code.analysis;
  ptx::Inputs inputs;
  inputs.parameters.resize(analysis.program.parameters.size());
  PointerMover mover(code.allocations, inputs);
  for (std::size_t index = 0; index < code.arguments.size(); ++index) {
    std::vector<std::byte>& bytes = inputs.parameters.at(index);
    if (const auto* buffer = std::get_if<Buffer>(&code.arguments[index])) {
      const auto base =
          std::bit_cast<std::array<std::byte, 8>>(add_buffer(inputs, index, buffer->bytes));
      bytes.assign(base.begin(), base.end());
    } else {
      bytes = argument_bytes(analysis, index, code.arguments[index]);
      mover.move_within(bytes, analysis.program, index);
    }
  }
  for (const ptx::Field& field : analysis.program.fields) {
    const Guess& guess = guesses[inputs.fields.size()];
    const bool is_real = analysis.indexing.fields[inputs.fields.size()].is_real;
    const std::vector<std::byte>& bytes = inputs.parameters[field.parameter];
    ptx::Value& value = inputs.fields.emplace_back();
    if (!bytes.empty()) {
      std::memcpy(&value.bits, bytes.data() + field.offset, ptx::at(field.type.bytes()));
    } else if (guess.is_pointer) {
      value.bits = add_buffer(inputs, field.parameter, std::nullopt) +
                   given_address(code, field.parameter) % ptx::buffer_alignment;
    } else if (is_real || !analysis.flow.deciding_registers[ptx::at(field.reg)]) {
      value = ptx::made_up(ptx::hashed(inputs.fields.size()), field.type, false);
    } else {
      value = {guess.bits, 0, guess.is_problem_size ? ptx::Traits{} : ptx::trait::guessed};
    }
  }
  return inputs;
}

std::vector<std::uint64_t> likeness_of(const KernelCode& code) {
  if (!code.analysis || code.allocations.empty()) {
    // With no recorded buffers, a number cannot be told from a pointer.
    std::vector<std::uint64_t> likeness;
    for (const Argument& argument : code.arguments) {
      if (const auto* bytes = std::get_if<std::vector<std::byte>>(&argument)) {
        std::ranges::transform(*bytes, std::back_inserter(likeness),
                               std::to_integer<std::uint64_t>);
      }
    }
    return likeness;
  }
  const ptx::Program& program = code.analysis->program;
  const ptx::Inputs inputs = inputs_of(code, std::vector<Guess>(program.fields.size()));
  std::vector<std::uint64_t> likeness;
  for (std::size_t index = 0; index < program.fields.size(); ++index) {
    const ptx::Field& field = program.fields[index];
    // A whole number may become an index by way of memory.
    const bool is_only_data = code.analysis->indexing.fields[index].is_real &&
                              !code.analysis->flow.deciding_registers[ptx::at(field.reg)];
    likeness.push_back(is_only_data ? 0 : inputs.fields[index].bits);
  }
  // A struct may be read by an index, and not field by field.
  for (std::size_t index = 0; index < program.parameters.size(); ++index) {
    if (program.parameters[index].is_struct) {
      std::ranges::transform(inputs.parameters[index], std::back_inserter(likeness),
                             std::to_integer<std::uint64_t>);
    }
  }
  for (const ptx::KnownBuffer& buffer : inputs.buffers) {
    likeness.push_back(static_cast<std::uint64_t>(buffer.bytes.value_or(-1)));
  }
  return likeness;
}

}  // namespace smfit::checking
