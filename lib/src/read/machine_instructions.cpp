// ptxas maps machine code to lines of PTX in a DWARF 2 line table, .nv_debug_line_sass.
#include <algorithm>

#include "read/attributes.hpp"
#include "read/cubin.hpp"
#include "read/elf.hpp"

namespace smfit::inspect {
namespace {

class LineTable {
 public:
  explicit LineTable(const Bytes& table) : table_(table) {}

  /// The line of each instruction of the first sequence.
  std::vector<MachineInstruction> instructions(std::uint64_t instruction_bytes) {
    const auto line_base = static_cast<std::int8_t>(table_.read<std::uint8_t>(12));
    const int line_range = std::max<int>(table_.read<std::uint8_t>(13), 1);
    const int first_special = table_.read<std::uint8_t>(14);
    offset_ = 10 + std::uint64_t{table_.read<std::uint32_t>(6)};
    std::vector<MachineInstruction> found;
    std::uint64_t address = 0;
    std::int64_t line = 1;
    MachineInstruction current;
    const auto start_row = [&] {
      found.resize(static_cast<std::size_t>(
                       plausible(address / instruction_bytes, 1 << 24, "a kernel's length")),
                   current);
      current.ptx_line = static_cast<int>(std::clamp<std::int64_t>(line, 0, INT32_MAX));
    };
    while (true) {
      const int opcode = next_byte();
      if (opcode >= first_special) {
        address += static_cast<std::uint64_t>((opcode - first_special) / line_range);
        line += line_base + (opcode - first_special) % line_range;
        start_row();
      } else if (opcode == extended) {
        const std::uint64_t length = unsigned_number();
        if (table_.slice(offset_, length, "an opcode").read<std::uint8_t>(0) == end_sequence) {
          start_row();
          return found;
        }
        offset_ += length;
      } else if (opcode == copy) {
        start_row();
      } else if (opcode == advance_address) {
        address += unsigned_number();
      } else if (opcode == advance_line) {
        line += signed_number();
      } else {
        for (int left = table_.read<std::uint8_t>(14 + static_cast<std::uint64_t>(opcode));
             left > 0; --left) {
          static_cast<void>(unsigned_number());
        }
      }
    }
  }

 private:
  static constexpr int extended = 0;
  static constexpr int copy = 1;
  static constexpr int advance_address = 2;
  static constexpr int advance_line = 3;
  static constexpr int end_sequence = 1;

  int next_byte() { return table_.read<std::uint8_t>(offset_++); }

  /// LEB128, of at most five bytes.
  std::uint64_t unsigned_number() {
    std::uint64_t number = 0;
    for (int shift = 0, byte = 0x80; (byte & 0x80) != 0 && shift < 35; shift += 7) {
      byte = next_byte();
      number |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    }
    return number;
  }

  std::int64_t signed_number() {
    const std::uint64_t start = offset_;
    const auto number = static_cast<std::int64_t>(unsigned_number());
    const std::int64_t range = std::int64_t{1} << 7 * (offset_ - start);
    return number < range / 2 ? number : number - range;
  }

  Bytes table_;
  std::uint64_t offset_ = 0;
};

}  // namespace

std::vector<MachineInstruction> machine_instructions(std::string_view data) {
  const ElfFile elf(data);
  const std::uint64_t instruction_bytes = cubin_capability(data).major >= 7 ? 16 : 8;
  const auto table = std::ranges::find(elf.sections(), ".nv_debug_line_sass", &ElfSection::name);
  if (table == elf.sections().end()) {
    return {};
  }
  std::vector<MachineInstruction> instructions =
      LineTable(elf.contents(*table)).instructions(instruction_bytes);
  const auto mark_spills = [&](Attribute attribute, const Bytes& value) {
    for (const std::uint32_t offset : attribute == Attribute::annotations
                                          ? spill_offsets(value)
                                          : std::vector<std::uint32_t>()) {
      if (offset / instruction_bytes < instructions.size()) {
        instructions[offset / instruction_bytes].is_spill = true;
      }
    }
  };
  for (const ElfSection& section : elf.sections()) {
    if (section.sh_type == info_section_type) {
      for_each_attribute(elf.contents(section), mark_spills);
    }
  }
  return instructions;
}

}  // namespace smfit::inspect
