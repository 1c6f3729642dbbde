// nvcc links the CUDA runtime into a program by default, where no preloaded library can stand in
// for its functions. So before such a program or library starts, each of them is overwritten with a
// jump to the function of that name in the recorder or in a shared runtime. The originals never
// run.
#include <cstring>
#include <map>
#include <set>

#include <dlfcn.h>
#include <link.h>

#include "host_binary.hpp"
#include "runtime.hpp"

namespace smfit::recorder {
namespace {

using Functions = std::map<std::string, std::uintptr_t>;

/// jmp *0(%rip), and then the address.
constexpr std::array<unsigned char, 6> jump_code{0xFF, 0x25, 0, 0, 0, 0};
constexpr std::size_t jump_bytes = jump_code.size() + sizeof(void*);

/// Those of `functions` that are the runtime's; none if `library` lacks any of them. The user's own
/// may have such names too, but they do not lie among the runtime's.
Functions replaceable_by(void* library, const Functions& functions) {
  Functions found;
  std::set<std::uintptr_t> addresses;
  for (const auto& [name, address] : functions) {
    if (dlsym(library, name.c_str()) != nullptr) {
      found.emplace(name, address);
      addresses.insert(address);
    }
  }
  const bool is_whole =
      !found.empty() && std::ranges::all_of(functions, [&](const Functions::value_type& one) {
        return found.contains(one.first) || one.second < *addresses.begin() ||
               one.second > *addresses.rbegin();
      });
  return is_whole ? found : Functions();
}

/// Loads a shared runtime that has all the functions of the static one, and returns those.
Functions load_shared_runtime(const std::string& file_name, const Functions& functions) {
  // A process can have only one.
  std::vector<std::string> paths = loaded_libraries("libcudart");
  if (paths.empty()) {
    paths.push_back(file_name);
    for (const Slice<char>& folder : (*board())[board()->runtime_folders]) {
      paths.push_back(std::string(board()->text(folder)) + "/" + file_name);
    }
  }
  for (const std::string& path : paths) {
    if (void* const library = dlopen(path.c_str(), RTLD_LAZY)) {
      if (Functions found = replaceable_by(library, functions); !found.empty()) {
        dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
        return found;
      }
      dlclose(library);
    }
  }
  return {};
}

/// `starts` are those of all the binary's functions. Returns whether it could be done.
bool write_jumps(const Functions& functions, const std::set<std::uintptr_t>& starts) {
  std::map<std::uintptr_t, void*> targets;
  for (const auto& [name, address] : functions) {
    if (const auto next = starts.upper_bound(address);
        next != starts.end() && *next - address < jump_bytes) {
      return false;
    }
    targets[address] = dlsym(RTLD_DEFAULT, name.c_str());
  }
  const auto page_bytes = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const std::uintptr_t first = targets.begin()->first / page_bytes * page_bytes;
  const std::size_t bytes = targets.rbegin()->first + jump_bytes - first;
  auto* const code = reinterpret_cast<std::byte*>(first);  // NOLINT(performance-no-int-to-ptr)
  if (mprotect(code, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    return false;
  }
  for (const auto& [address, target] : targets) {
    std::memcpy(code + (address - first), jump_code.data(), jump_code.size());
    std::memcpy(code + (address - first) + jump_code.size(), static_cast<const void*>(&target),
                sizeof target);
  }
  mprotect(code, bytes, PROT_READ | PROT_EXEC);
  return true;
}

void redirect_runtime(const link_map& module) {
  const bool is_program = *module.l_name == '\0';
  const HostBinary binary(is_program ? "/proc/self/exe" : module.l_name);
  if (!binary.has_named_runtime() || board() == nullptr) {
    return;
  }
  Functions functions;
  std::set<std::uintptr_t> starts;
  binary.for_each_function([&](std::string_view name, std::uintptr_t address) {
    starts.insert(module.l_addr + address);
    if ((name.starts_with("cuda") || name.starts_with("__cuda")) &&
        name.find('.') == std::string_view::npos) {
      functions.emplace(name, module.l_addr + address);
    }
  });
  const std::string file_name =
      functions.contains("cudaGetDeviceProperties_v2") ? "libcudart.so.12" : "libcudart.so.13";
  functions = can_redirect_runtime ? load_shared_runtime(file_name, functions) : Functions();
  if (functions.empty() || !write_jumps(functions, starts)) {
    board()->unseen_runtime = {
        board()->store(module_of(module.l_ld)),
        can_redirect_runtime && functions.empty() ? board()->store(file_name) : Slice<char>{}};
  }
}

}  // namespace
}  // namespace smfit::recorder

/// The start-up code of every program and shared library calls this, if it exists, before its own
/// constructors register its kernels. It is meant for gprof.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __gmon_start__() {
  if (const link_map* const module =
          environ != nullptr ? smfit::recorder::owner_of(__builtin_return_address(0)) : nullptr) {
    const int error = errno;
    smfit::recorder::redirect_runtime(*module);
    errno = error;
  }
}
