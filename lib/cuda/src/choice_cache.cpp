#include "choice_cache.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>

#include "summary/analysis.hpp"

namespace smfit::cuda::detail {
namespace {

/// A program whose sizes keep changing must not fill its memory with old answers.
constexpr std::size_t most_choices_per_kernel = 256;

using Question = std::vector<std::int64_t>;

struct QuestionHash {
  std::size_t operator()(const Question& question) const {
    std::uint64_t hash = 0;
    for (const std::int64_t word : question) {
      hash = std::rotl(hash, 7) + static_cast<std::uint64_t>(word);
    }
    return hash;
  }
};

struct KnownKernel {
  std::optional<KernelCode> code;
  std::vector<ptx::Field> deciding_fields;
  std::unordered_map<Question, LaunchConfig, QuestionHash> choices;
};

struct Cache {
  std::mutex mutex;
  std::map<std::pair<const void*, int>, KnownKernel> by_kernel_and_gpu;
  Question question;  ///< kept, to save allocating it
};

Cache& process_cache() {
  static Cache cache;
  return cache;
}

/// Calls `use` with what is known of the kernel on the current device, and room for a question.
template <class Use>
auto with_known(const Call& call, const Use& use) {
  Cache& cache = process_cache();
  int ordinal = 0;
  smfit::detail::check_cuda(cudaGetDevice(&ordinal), "cudaGetDevice");
  const std::lock_guard lock(cache.mutex);
  return use(cache.by_kernel_and_gpu[{call.function, ordinal}], cache.question);
}

/// All of a call that can change its answer.
const Question& put_question(const Call& call, Method method, const KnownKernel& known,
                             Question& question) {
  const Request& request = *call.request;
  const Kernel& kernel = request.kernel;
  const auto flags = [](auto... each) {
    std::int64_t bits = 0;
    ((bits = 8 * bits + static_cast<int>(each)), ...);
    return bits;
  };
  question = {flags(method, request.objective, kernel.cache_preference, request.grid_stride,
                    request.cooperative, request.power_of_two, call.argument_count > 0,
                    call.own != nullptr),
              kernel.max_threads_per_block,
              kernel.barriers,
              kernel.virtual_resources,
              request.block_multiple,
              request.block_x.value_or(0),
              request.dynamic_shared.bytes,
              request.dynamic_shared.bytes_per_thread,
              request.dynamic_shared.bytes_per_warp,
              call.problem.x,
              call.problem.y,
              call.problem.z};
  const auto add = [&](const std::optional<Dim3>& given) {
    given ? static_cast<void>(question.insert(question.end(), {given->x, given->y, given->z}))
          : question.push_back(-1);
  };
  add(request.grid);
  add(request.block);
  add(request.cluster);
  if (request.work) {
    add(request.work->items_per_thread);
    add(request.work->tile);
    question.push_back(request.work->threads_per_item);
  }
  if (const LaunchConfig* own = call.own) {
    question.insert(question.end(),
                    {own->block.x, own->block.y, own->block.z, own->grid.x, own->grid.y,
                     own->grid.z, static_cast<std::int64_t>(own->dynamic_shared_bytes)});
  }
  for (const ptx::Field& field :
       std::span(known.deciding_fields)
           .first(call.argument_count > 0 ? known.deciding_fields.size() : 0)) {
    std::int64_t bits = 0;
    const GivenArgument& given = call.arguments[field.parameter];
    if (const auto end = static_cast<std::size_t>(field.offset + field.type.bytes());
        end <= given.bytes) {
      std::memcpy(&bits, static_cast<const std::byte*>(given.value) + field.offset,
                  std::min(ptx::at(field.type.bytes()), sizeof bits));
    }
    question.push_back(given.is_pointer && bits != 0 ? 1 : bits);
  }
  return question;
}

/// A request that brings these says more than a question holds.
bool can_cache(const Request& request) {
  return !request.code.analysis && request.code.arguments.empty() && !request.old_launch;
}

}  // namespace

KernelCode cached_code(const Call& call) {
  return with_known(call, [&](KnownKernel& known, Question& /*unused*/) {
    if (known.code) {
      return *known.code;
    }
    KernelCode code{nullptr,
                    "To read the kernel's code, link smfit::inspect and use CUDA 12.3 or later"};
#if CUDART_VERSION >= 12030
    if (const char* name = nullptr; call.find_code != nullptr) {
      smfit::detail::check_cuda(cudaFuncGetName(&name, call.function), "cudaFuncGetName");
      code = call.find_code(call.function, name, current_device().architecture.compute_capability);
    }
#endif
    for (std::size_t index = 0; code.analysis && index < code.analysis->program.fields.size();
         ++index) {
      const ptx::Field& field = code.analysis->program.fields[index];
      const bool is_inner_pointer = code.analysis->indexing.fields[index].is_pointer &&
                                    code.analysis->program.parameters[field.parameter].is_struct;
      if (code.analysis->flow.deciding_registers[ptx::at(field.reg)] && !is_inner_pointer) {
        known.deciding_fields.push_back(field);
      }
    }
    return *(known.code = code);
  });
}

std::optional<LaunchConfig> cached_choice(const Call& call, Method method) {
  return with_known(call, [&](const KnownKernel& known, Question& question) {
    const auto found = known.choices.find(put_question(call, method, known, question));
    return found == known.choices.end() || !can_cache(*call.request) ? std::nullopt
                                                                     : std::optional(found->second);
  });
}

void cache_choice(const Call& call, Method method, const LaunchConfig& choice) {
  with_known(call, [&](KnownKernel& known, Question& question) {
    if (known.choices.size() == most_choices_per_kernel) {
      known.choices.clear();
    }
    if (can_cache(*call.request)) {
      known.choices[put_question(call, method, known, question)] = choice;
    }
  });
}

}  // namespace smfit::cuda::detail
