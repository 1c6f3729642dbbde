#include "kernels/names.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

#include <cxxabi.h>
#include <fnmatch.h>

#include "support/text.hpp"

namespace smfit::inspect {
namespace {

/// Drops the bracketed group that ends the text, if there is one.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) {
    return text;
  }
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += text[i] == close ? 1 : 0;
    if (text[i] == open && --depth == 0) {
      return text.substr(0, i);
    }
  }
  return text;
}

/// Keeps a cut from falling within a character.
std::size_t character_start(std::string_view utf8, std::size_t at) {
  while (at > 0 && (static_cast<unsigned char>(utf8[at]) & 0xC0) == 0x80) {
    --at;
  }
  return at;
}

/// Without what demanglers spell differently.
std::string comparable(std::string_view part_of_name) {
  std::string name = without_build_tags(part_of_name);
  for (const auto& [from, to] : {std::pair("(anonymous namespace)::", ""),
                                 {"<unnamed>::", ""},
                                 {"unnamed>::", ""},
                                 {"const", ""},
                                 {" ", ""},
                                 {"true", "1"},
                                 {"false", "0"}}) {
    name = text::replaced(name, from, to);
  }
  // A constant is "128u" to one, and "(unsigned int)128" to another.
  std::string plain;
  for (const char letter : name) {
    const auto is_digit = [](char one) { return one >= '0' && one <= '9'; };
    if ((is_digit(letter) || letter == '-') && plain.ends_with(')')) {
      plain.resize(without_last_group(plain, '(', ')').size());
    }
    if ((letter != 'u' && letter != 'l') || plain.empty() || !is_digit(plain.back())) {
      plain += letter;
    }
  }
  return plain;
}

std::string_view parameters_of(std::string_view demangled) {
  return demangled.substr(without_last_group(demangled, '(', ')').size());
}

/// Nsight Systems' tables end a long name with an ellipsis. This is what they show of it, without
/// the return type and the parameters.
std::optional<std::string> shown_part(std::string_view demangled) {
  constexpr std::string_view ellipsis = "\u2026";
  if (!demangled.ends_with(ellipsis)) {
    return std::nullopt;
  }
  std::string shown(without_signature(demangled.substr(0, demangled.size() - ellipsis.size())));
  int depth = 0;
  for (std::size_t at = 0; at < shown.size(); ++at) {
    depth += shown[at] == '<' ? 1 : shown[at] == '>' ? -1 : 0;
    if (depth == 0 && shown[at] == '(') {
      shown.resize(at);
    }
  }
  return shown;
}

/// Whether a mangled name stands for a kernel that a profiler has demangled.
bool is_mangled_form(std::string_view pattern, const CompiledKernel& kernel) {
  return kernel.profile && without_static_prefix(pattern).starts_with("_Z") &&
         name_fit(kernel, {std::string(pattern), demangle(pattern)}) >= NameFit::partial;
}

}  // namespace

std::string_view without_static_prefix(std::string_view name) {
  // __nv_static_N_<N characters>_NAME
  constexpr std::string_view prefix = "__nv_static_";
  if (!name.starts_with(prefix)) {
    return name;
  }
  std::size_t id_length = 0;
  const char* digits_end =
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), id_length).ptr;
  const std::string_view rest = name.substr(static_cast<std::size_t>(digits_end - name.data()));
  if (id_length == 0 || id_length >= rest.size() || rest.size() - id_length <= 2) {
    return name;
  }
  return rest.substr(id_length + 2);
}

std::string demangle(std::string_view name) {
  std::string mangled(without_static_prefix(name));
  // Without the prefix, a kernel named "f" would become "float".
  if (!mangled.starts_with("_Z")) {
    return mangled;
  }
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? std::string(demangled.get()) : mangled;
}

std::string_view without_signature(std::string_view demangled) {
  constexpr std::string_view return_type = "void ";
  if (demangled.starts_with(return_type)) {
    demangled.remove_prefix(return_type.size());
  }
  return without_last_group(demangled, '(', ')');
}

std::string_view function_name(std::string_view demangled) {
  return without_last_group(without_signature(demangled), '<', '>');
}

std::string_view bare_name(std::string_view demangled) {
  std::string_view function = function_name(demangled);
  if (shown_part(demangled)) {
    // The arguments start at the first bracket that follows a name.
    const auto start = std::ranges::adjacent_find(function, [](char before, char bracket) {
      return before != ':' && (bracket == '<' || bracket == '(');
    });
    function = function.substr(0, static_cast<std::size_t>(start - function.begin()) + 1);
  }
  const std::size_t separator = function.rfind("::");
  return separator == std::string_view::npos ? function : function.substr(separator + 2);
}

NameFit name_fit(const CompiledKernel& seen, const CompiledKernel& compiled) {
  if (seen.name == compiled.name) {
    return NameFit::exact;
  }
  if (seen.name != seen.demangled) {  // a mangled name leaves no doubt
    return without_build_tags(seen.demangled) == without_build_tags(compiled.demangled)
               ? NameFit::whole
               : NameFit::none;
  }
  if (bare_name(seen.demangled) != bare_name(compiled.demangled)) {
    return NameFit::none;
  }
  const std::string own = comparable(without_signature(compiled.demangled));
  if (const std::optional<std::string> shown = shown_part(seen.demangled)) {
    return own.starts_with(comparable(*shown)) ? NameFit::partial : NameFit::doubtful;
  }
  const std::string given = comparable(without_signature(seen.demangled));
  const std::string_view given_parameters = parameters_of(seen.demangled);
  const std::string_view own_parameters = parameters_of(compiled.demangled);
  const bool has_same_parameters = comparable(given_parameters) == comparable(own_parameters);
  // Nsight Compute writes T1 for a template's types, and shortens namespaces.
  if (!has_same_parameters && !given_parameters.empty() && !own_parameters.empty() &&
      !own.ends_with('>') && !text::contains(own_parameters, "::")) {
    return NameFit::doubtful;
  }
  if (given == own) {
    return has_same_parameters ? NameFit::whole : NameFit::instance;
  }
  const std::string_view stated =
      given.ends_with('>') ? std::string_view(own) : without_last_group(own, '<', '>');
  return stated == given || stated.ends_with("::" + given) ? NameFit::partial : NameFit::doubtful;
}

std::string short_name(const CompiledKernel& kernel) {
  if (kernel.triton) {
    return kernel.name + '@' + kernel.triton->hash.substr(0, 8);
  }
  return kernel.name.empty() ? "(unnamed)" : std::string(without_signature(kernel.demangled));
}

std::string kernel_label(const CompiledKernel& kernel, bool whole_name) {
  // Instances of a template differ most often in their last arguments.
  constexpr std::size_t head_bytes = 44;
  constexpr std::size_t tail_bytes = 24;
  std::string label = short_name(kernel);
  if (whole_name) {
    return kernel.triton || kernel.name.empty() ? label : kernel.demangled;
  }
  if (label.size() <= head_bytes + tail_bytes + 3) {
    return label;
  }
  return label.substr(0, character_start(label, head_bytes)) + "..." +
         label.substr(character_start(label, label.size() - tail_bytes));
}

bool is_of_library(const CompiledKernel& kernel) {
  const std::string_view name = function_name(kernel.demangled);
  return std::ranges::any_of(
             std::array{"at::", "c10::", "cub::", "thrust::", "cutlass::", "cutlass_", "cudnn",
                        "cublas", "cusparse", "nccl", "nvjet_", "pytorch_flash::", "fmha_cutlass",
                        "maxwell_", "volta_", "turing_", "ampere_"},
             [&](const char* start) { return name.starts_with(start); }) ||
         text::contains(name, "_xmma_") || text::contains(kernel.demangled, "cublas") ||
         text::contains(kernel.demangled, "at::native::");
}

std::string target_label(const CompiledKernel& kernel) {
  return kernel.target ? to_string(*kernel.target) : "?";
}

bool matches(const CompiledKernel& kernel, const std::string& pattern) {
  // A hash is searched only on request, as "add" is also a run of hexadecimal digits.
  const bool names_variant = kernel.triton && pattern.find('@') != std::string::npos;
  const std::string variant = names_variant ? kernel.name + '@' + kernel.triton->hash : "";
  // The static prefix is made from the names of the file and of some other kernel in it.
  if (pattern == kernel.name || text::contains(without_static_prefix(kernel.name), pattern) ||
      text::contains(kernel.demangled, pattern) || text::contains(variant, pattern) ||
      is_mangled_form(pattern, kernel)) {
    return true;
  }
  if (pattern.find_first_of("*?[") == std::string::npos) {
    return false;
  }
  const std::string_view function = function_name(kernel.demangled);
  const std::initializer_list<std::string_view> names{
      kernel.name, kernel.demangled,           variant, without_signature(kernel.demangled),
      function,    bare_name(kernel.demangled)};
  return std::ranges::any_of(names, [&](std::string_view name) {
    return fnmatch(pattern.c_str(), std::string(name).c_str(), FNM_NOESCAPE) == 0;
  });
}

bool matches_any(const CompiledKernel& kernel, std::span<const std::string> patterns) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return matches(kernel, pattern);
         });
}

bool is_named(const CompiledKernel& kernel, std::string_view pattern) {
  const std::string_view function = function_name(kernel.demangled);
  return pattern == kernel.name || pattern == kernel.demangled ||
         pattern == without_signature(kernel.demangled) || pattern == function ||
         pattern == bare_name(kernel.demangled) || is_mangled_form(pattern, kernel);
}

}  // namespace smfit::inspect
