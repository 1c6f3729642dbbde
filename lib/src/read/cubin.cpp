// NVIDIA does not document this layout. The constants were found by compiling small kernels with
// CUDA 12.0 to 13.2, and tests/inspect/compare_cuobjdump.py checks them on NVIDIA's libraries.
#include "read/cubin.hpp"

#include <algorithm>
#include <unordered_map>

#include "kernels/target.hpp"
#include "read/attributes.hpp"
#include "read/elf.hpp"
#include "read/limits.hpp"
#include "read/magic.hpp"

namespace smfit::inspect {
namespace {

constexpr unsigned kernel_symbol_bit = 0x10;
constexpr int uncapped_registers = 255;

constexpr int newest_abi_version = 8;  // CUDA 13, and sm_100 and later in CUDA 12

Dim3 read_extents(const Bytes& value, const char* what) {
  const auto extent = [&](std::uint64_t offset) {
    return std::max(1, plausible(value.read<std::uint32_t>(offset), max_extent, what));
  };
  return {extent(0), extent(4), extent(8)};
}

/// The sections that describe one function's code.
struct FunctionSections {
  const ElfSection* info = nullptr;
  const ElfSection* shared = nullptr;
  const ElfSection* local = nullptr;
  bool is_kernel = false;
};

/// What .nv.info says about one symbol.
struct FunctionTotals {
  std::optional<std::uint32_t> registers;
  std::optional<std::uint32_t> stack_bytes;
  std::uint32_t frame_bytes = 0;
};

class CubinReader {
 public:
  CubinReader(std::string_view data, bool shipped)
      : elf_(data), shipped_(shipped), unread_bytes_(data.size()) {
    target_.compute_capability = cubin_capability(data);
    const std::uint32_t specific_bit = old_abi() ? 0x800 : 0x8;
    if ((elf_.header().e_flags & specific_bit) != 0) {
      target_.suffix = TargetSuffix::specific;
    }
    for (const ElfSection& section : elf_.sections()) {
      index_section(section);
    }
  }

  Cubin read() {
    Cubin cubin{target_, {}};
    for (const ElfFunction& function : elf_.functions(kernel_symbol_bit)) {
      cubin.kernels.push_back(read_kernel(function));
    }
    check_no_kernel_was_lost();
    return cubin;
  }

 private:
  [[nodiscard]] bool old_abi() const {
    return elf_.header().e_ident[EI_ABIVERSION] < newest_abi_version;
  }

  /// A sound file stores each name and attribute once. This keeps a damaged one from having the
  /// same bytes read over and over.
  void account_for(std::uint64_t bytes) {
    if (bytes > unread_bytes_) {
      throw InputError("damaged: its names or sections overlap");
    }
    unread_bytes_ -= bytes;
  }

  Bytes take(const ElfSection& section) {
    const Bytes contents = elf_.contents(section);
    account_for(contents.size());
    return contents;
  }

  void index_section(const ElfSection& section) {
    if (section.sh_type == info_section_type && section.name == ".nv.info") {
      read_totals(take(section));
    } else if (section.sh_type == info_section_type) {
      by_code_section_[section.sh_info].info = &section;
    } else if (section.name.starts_with(".nv.shared.")) {
      by_code_section_[section.sh_info].shared = &section;
    } else if (section.name.starts_with(".nv.local.")) {
      by_code_section_[section.sh_info].local = &section;
    } else if (section.name == ".nv.compat") {
      for_each_attribute(take(section), [&](Attribute attribute, const Bytes& value) {
        if (attribute == Attribute::specific_target && value.read<std::uint8_t>(0) == 1) {
          target_.suffix = TargetSuffix::specific;
        }
      });
    } else if (section.name == ".note.nv.tkinfo") {
      // Only the recorded command line shows a family target.
      const CodeTarget family{target_.compute_capability, TargetSuffix::family};
      if (take(section).view().find("-arch " + to_string(family)) != std::string_view::npos) {
        target_ = family;
      }
    } else if (section.name == ".nv_debug_info_reg_sass") {
      debug_ = true;  // -lineinfo adds other debug sections, but not this one
    }
  }

  void read_totals(const Bytes& section) {
    for_each_attribute(section, [&](Attribute attribute, const Bytes& value) {
      const auto totals = [&]() -> auto& { return by_symbol_[value.read<std::uint32_t>(0)]; };
      switch (attribute) {
        case Attribute::registers: totals().registers = value.read<std::uint32_t>(4); break;
        case Attribute::stack_bytes: totals().stack_bytes = value.read<std::uint32_t>(4); break;
        case Attribute::frame_bytes: totals().frame_bytes = value.read<std::uint32_t>(4); break;
        default: break;
      }
    });
  }

  CompiledKernel read_kernel(const ElfFunction& function) {
    if (function.name.empty() || function.name.size() > max_name_bytes) {
      throw InputError(fmt::format("a kernel's name has {} characters; it must have 1 to {}",
                                   function.name.size(), max_name_bytes));
    }
    account_for(function.name.size());
    const ElfSection& code = elf_.sections()[function.section_index];
    (void)elf_.contents(code);
    FunctionSections& sections = by_code_section_[function.section_index];
    sections.is_kernel = true;
    const FunctionTotals& totals = by_symbol_[function.symbol_index];

    CompiledKernel kernel;
    kernel.name = function.name;
    kernel.target = target_;
    kernel.debug = debug_;
    kernel.provisional = elf_.header().e_type == ET_REL && !shipped_;
    // The count in the section header is stale after a device link, so it is only a fallback.
    kernel.registers_per_thread =
        plausible(totals.registers.value_or(code.sh_info >> 24), max_registers, "a register count");
    kernel.barriers = old_abi() ? read_barriers((code.sh_flags >> 20) & 0x7f) : 0;
    kernel.local_bytes = size_of(sections.local);
    kernel.static_shared_bytes = size_of(sections.shared);
    if (elf_.header().e_type == ET_EXEC) {
      kernel.static_shared_bytes =
          without_reserve(kernel.static_shared_bytes, target_.compute_capability);
    }
    kernel.stack_unknown = totals.stack_bytes == UINT32_MAX;
    if (!kernel.stack_unknown) {
      kernel.stack_bytes = totals.stack_bytes.value_or(totals.frame_bytes);
    }
    if (kernel.stack_bytes == 0) {
      kernel.spills = false;
    }
    if (sections.info != nullptr) {
      read_attributes(take(*sections.info), kernel.stack_bytes == totals.frame_bytes, kernel);
    }
    if (kernel.max_threads_per_block || kernel.required_block) {
      kernel.register_cap.reset();  // it then only repeats the bound
    }
    kernel.grid_counts_clusters &= kernel.required_cluster.value_or(Dim3{}) != Dim3{};
    return kernel;
  }

  static int read_barriers(std::uint64_t count) {
    return plausible(count, max_barriers_per_block, "a barrier count");
  }

  static std::int64_t size_of(const ElfSection* section) {
    return section == nullptr ? 0
                              : plausible(section->sh_size, INT32_MAX, "a kernel's memory size");
  }

  /// Spills are marked only in the function that has them, so only a stack that is all the
  /// kernel's own can be shown to be free of them.
  void read_attributes(const Bytes& section, bool stack_is_own, CompiledKernel& kernel) const {
    constexpr std::uint32_t first_toolkit_marking_spills = 126;  // CUDA 12.6 does, 12.4 does not
    for_each_attribute(section, [&](Attribute attribute, const Bytes& value) {
      switch (attribute) {
        case Attribute::barriers:
          kernel.barriers = read_barriers(value.read<std::uint8_t>(0));
          break;
        case Attribute::max_threads: {
          const Dim3 bound = read_extents(value, "a launch bound");
          kernel.max_threads_per_block =
              plausible(static_cast<std::uint64_t>(bound.x * bound.y * bound.z), max_extent,
                        "a launch bound");
          break;
        }
        case Attribute::register_cap:
          if (const int cap = value.read<std::uint16_t>(0); cap > 0 && cap < uncapped_registers) {
            kernel.register_cap = cap;
          }
          break;
        case Attribute::required_block:
          kernel.required_block = read_extents(value, "a block size");
          break;
        case Attribute::required_cluster:
          kernel.required_cluster = read_extents(value, "a cluster size");
          break;
        case Attribute::max_cluster_blocks:
          kernel.max_cluster_blocks =
              plausible(value.read<std::uint32_t>(0), max_extent, "a cluster bound");
          break;
        case Attribute::blocks_are_clusters: kernel.grid_counts_clusters = true; break;
        case Attribute::tensor_memory: kernel.tensor_memory = true; break;
        case Attribute::virtual_resources:
          kernel.tensor_memory |= value.read<std::uint8_t>(0) != 0;
          break;
        case Attribute::externals: kernel.provisional |= elf_.header().e_type == ET_REL; break;
        case Attribute::toolkit_version:
          if (!kernel.spills && stack_is_own &&
              value.read<std::uint32_t>(0) >= first_toolkit_marking_spills) {
            kernel.spills = false;
          }
          break;
        case Attribute::annotations:
          if (!spill_offsets(value).empty()) {
            kernel.spills = true;
          }
          break;
        default: break;
      }
    });
  }

  /// Only kernels take parameters in a constant bank, so this catches a damaged symbol table.
  void check_no_kernel_was_lost() {
    for (const auto& entry : by_code_section_) {
      const FunctionSections& sections = entry.second;
      if (sections.is_kernel || sections.info == nullptr) {
        continue;
      }
      for_each_attribute(take(*sections.info), [&](Attribute attribute, const Bytes& /*value*/) {
        if (attribute == Attribute::parameter_bank) {
          throw InputError(fmt::format("damaged: section {:.80} describes a kernel with no symbol",
                                       sections.info->name));
        }
      });
    }
  }

  ElfFile elf_;
  bool shipped_;
  std::uint64_t unread_bytes_;
  CodeTarget target_;
  bool debug_ = false;
  std::unordered_map<std::uint32_t, FunctionSections> by_code_section_;
  std::unordered_map<std::uint32_t, FunctionTotals> by_symbol_;
};

}  // namespace

ComputeCapability cubin_capability(std::string_view header) {
  const Bytes bytes(header, "the cubin's header");
  const int abi_version = bytes.read<std::uint8_t>(EI_ABIVERSION);
  if (abi_version > newest_abi_version) {
    throw InputError(fmt::format("the cubin has layout version {}; smfit knows those up to {}",
                                 abi_version, newest_abi_version));
  }
  const bool narrow = bytes.read<std::uint8_t>(EI_CLASS) == ELFCLASS32;
  const auto flags = bytes.read<std::uint32_t>(narrow ? offsetof(Elf32_Ehdr, e_flags)
                                                      : offsetof(Elf64_Ehdr, e_flags));
  const std::uint32_t number = (abi_version == newest_abi_version ? flags >> 8 : flags) & 0xff;
  return target_from_sm_number(number, TargetSuffix::none).compute_capability;
}

Cubin parse_cubin(std::string_view data, bool shipped) {
  if (!is_cubin(data)) {
    throw InputError("damaged: it does not start like a cubin");
  }
  return CubinReader(data, shipped).read();
}

}  // namespace smfit::inspect
