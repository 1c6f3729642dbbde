#include "read/module.hpp"

#include <algorithm>

#include "read/cubin.hpp"
#include "read/elf.hpp"
#include "read/fatbin.hpp"
#include "read/limits.hpp"
#include "read/magic.hpp"
#include "read/unpacker.hpp"

namespace smfit::inspect {
namespace {

constexpr std::string_view linked_section = ".nv_fatbin";
constexpr std::string_view unlinked_section = "__nv_relfatbin";

class ModuleFinder {
 public:
  explicit ModuleFinder(bool relocatable_only) : relocatable_only_(relocatable_only) {}

  std::vector<Module> find(std::string_view data) && {
    read_binary(data, 0);
    return std::move(modules_);
  }

 private:
  void read_binary(std::string_view data, int depth) {
    if (relocatable_only_ && (is_cubin(data) || data.starts_with(fatbin_magic))) {
      return;
    }
    if (is_cubin(data)) {
      const CodeTarget target{cubin_capability(data)};
      add_lone_cubin({CodeKind::cubin, target, Compression::none, data, data.size()}, false);
    } else if (data.starts_with(ELFMAG)) {
      read_host_file(data);
    } else if (data.starts_with(ARMAG)) {
      read_archive(data, depth + 1);
    } else if (data.starts_with(fatbin_magic)) {
      read_containers({data, "the file"}, false);
    }
  }

  void read_archive(std::string_view data, int depth) {
    if (depth > max_archive_depth) {
      throw InputError(
          fmt::format("archives are nested deeper than the limit of {}", max_archive_depth));
    }
    const std::string outer = member_;
    for (const ArchiveMember& member : archive_members(data)) {
      member_ = outer.empty() ? member.name : outer + '/' + member.name;
      located("member " + member.name, [&] {
        if (member.name.ends_with(".o") && !is_binary(member.data) && !is_bitcode(member.data)) {
          throw InputError("damaged, or not an ELF object");
        }
        read_binary(member.data, depth);
      });
    }
    member_ = outer;
  }

  /// What clang leaves in an object under -flto.
  static bool is_bitcode(std::string_view data) { return data.starts_with("BC\xC0\xDE"); }

  void read_host_file(std::string_view data) {
    const ElfFile elf(data);
    if (elf.sections().empty() && !relocatable_only_) {
      search({data, "the file"});
      return;
    }
    // After a device link, the unlinked section repeats the kernels with their earlier numbers.
    const bool device_linked = elf.header().e_type != ET_REL &&
                               std::ranges::find(elf.sections(), linked_section,
                                                 &ElfSection::name) != elf.sections().end();
    std::uint64_t total_bytes = 0;
    for (const ElfSection& section : elf.sections()) {
      const bool unlinked = section.name == unlinked_section;
      const bool named = unlinked || section.name == linked_section;
      const bool is_data = section.sh_type == SHT_PROGBITS &&
                           (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
      const bool is_wanted =
          unlinked ? relocatable_only_ || !device_linked : !relocatable_only_ && (named || is_data);
      if (section.sh_type == SHT_NOBITS || !is_wanted) {
        continue;
      }
      const Bytes contents = elf.contents(section);
      total_bytes += contents.size();
      if (total_bytes > data.size()) {
        throw InputError("damaged: its sections overlap");
      }
      located(fmt::format("section {:.80}", section.name),
              [&] { named ? read_containers(contents, !unlinked) : search(contents); });
    }
  }

  /// A region that holds nothing but containers and the zeros that align them.
  void read_containers(const Bytes& region, bool shipped) {
    std::uint64_t offset = 0;
    while ((offset = region.view().find_first_not_of('\0', offset)) != std::string_view::npos) {
      offset += add_container(region, offset, shipped);
    }
  }

  /// Ordinary data, where cuFFT keeps its containers and cuBLASLt some cubins in bare zstd frames.
  void search(const Bytes& region) {
    const std::string_view data = region.view();
    std::uint64_t offset = 0;
    while (offset < data.size()) {
      std::uint64_t container = data.find(fatbin_magic, offset);
      while (container != std::string_view::npos &&
             !starts_with_fatbin({data.substr(container), "its section"})) {
        container = data.find(fatbin_magic, container + 1);
      }
      container = std::min(container, region.size());
      offset = search_frames(data, offset, container);
      if (offset == container && offset < data.size()) {
        offset += add_container(region, offset, true);
      }
    }
  }

  /// Takes the frames that start in [begin, end), and returns where the search goes on.
  std::uint64_t search_frames(std::string_view data, std::uint64_t begin, std::uint64_t end) {
    const std::string_view starts = data.substr(0, end);
    for (std::uint64_t at = begin; (at = starts.find(zstd_magic, at)) != std::string_view::npos;) {
      const std::optional<CodeImage> image = unpacker_.cubin_in_frame(data.substr(at));
      if (image) {
        add_lone_cubin(*image, true);
      }
      at += image ? image->payload.size() : 1;
      end = std::max(end, at);
    }
    return end;
  }

  std::uint64_t add_container(const Bytes& region, std::uint64_t offset, bool shipped) {
    add(parse_fatbin(region, offset), shipped);
    return modules_.back().data.size();
  }

  void add_lone_cubin(const CodeImage& image, bool shipped) {
    add({.data = image.payload, .lone_cubin = true, .images = {image}}, shipped);
  }

  void add(Module module, bool shipped) {
    for (const CodeImage& image : module.images) {
      if (image.kind == CodeKind::cubin) {
        unpacked_bytes_ += std::min(image.unpacked_bytes, max_cubin_bytes);
      }
    }
    if (unpacked_bytes_ > max_unpacked_bytes_per_file) {
      throw InputError(fmt::format("its cubins would unpack to more than the limit of {} MiB",
                                   max_unpacked_bytes_per_file / mebibyte));
    }
    module.shipped = shipped;
    module.member = member_;
    modules_.push_back(std::move(module));
  }

  bool relocatable_only_;
  std::vector<Module> modules_;
  std::string member_;
  std::uint64_t unpacked_bytes_ = 0;
  Unpacker unpacker_;
};

}  // namespace

std::vector<Module> find_modules(std::string_view data) {
  return ModuleFinder(false).find(data);
}

std::vector<Module> find_relocatable_modules(std::string_view data) {
  return ModuleFinder(true).find(data);
}

}  // namespace smfit::inspect
