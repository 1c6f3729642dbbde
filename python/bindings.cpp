// smfit._core: keywords to the library's options, and its answers to text, JSON and charts.
#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <sstream>
#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <smfit/options.hpp>

#include "gpu/local_gpu.hpp"

namespace nb = nanobind;

namespace smfit::python {
namespace {

/// A framework's current device: its name, compute capability and SM count.
using LocalGpu = std::tuple<std::string, std::string, int>;

std::string keyword_of(const Option& option) {
  std::string keyword = option.name.substr(option.name.find_first_not_of('-'));
  std::ranges::replace(keyword, '-', '_');
  return keyword == "except" ? "except_" : keyword;  // Python keeps that word
}

std::string text_of(nb::handle value) {
  return nb::cast<std::string>(nb::str(value));
}

/// A question's options by keyword. Making one takes longer than a query, so it is kept.
template <class Question>
class Form {
 public:
  Form() {
    add_options(list_, question_);
    for (const Option& option : list_.options) {
      by_keyword_[keyword_of(option)] = &option;
    }
  }

  /// Needs the GIL.
  Question filled(const nb::dict& keywords) {
    // First, as Python code that runs here can let another thread in.
    std::vector<Setting> settings;
    settings.reserve(keywords.size());
    for (const auto& [keyword, value] : keywords) {
      add_settings(option_named(nb::borrow<nb::str>(keyword).c_str()), value, settings);
    }
    question_ = {};
    list_.apply(settings);
    return std::move(question_);
  }

  /// Each one's keyword, kind of value, and help.
  [[nodiscard]] std::vector<std::tuple<std::string, std::string, std::string>> described() const {
    std::vector<std::tuple<std::string, std::string, std::string>> all;
    all.reserve(list_.options.size());
    for (const Option& option : list_.options) {
      all.emplace_back(keyword_of(option), option.value_name, option.help);
    }
    return all;
  }

 private:
  [[nodiscard]] const Option& option_named(std::string_view keyword) const {
    if (const auto found = by_keyword_.find(keyword); found != by_keyword_.end()) {
      return *found->second;
    }
    std::vector<std::string_view> known;
    known.reserve(by_keyword_.size());
    for (const auto& [own, option] : by_keyword_) {
      known.push_back(own);
    }
    throw InputError("there is no keyword " + printable(keyword) + "; the nearest is " +
                     nearest_word(known, keyword));
  }

  static void add_settings(const Option& option, nb::handle value, std::vector<Setting>& settings) {
    const bool is_flag = option.value_name.empty();
    if (value.is_none() || (is_flag && value.ptr() == Py_False)) {
      return;
    }
    if (is_flag != nb::isinstance<nb::bool_>(value)) {
      throw InputError(option.name + (is_flag ? " takes" : " does not take") + " True or False");
    }
    if (!nb::isinstance<nb::tuple>(value) && !nb::isinstance<nb::list>(value)) {
      settings.push_back({&option, text_of(value)});
      return;
    }
    const char separator = option.value_name == "DIMS" ? 'x' : ',';
    std::string joined;
    for (const nb::handle item : value) {
      if (option.repeatable) {
        settings.push_back({&option, text_of(item)});
      } else {
        joined += (joined.empty() ? "" : std::string(1, separator)) + text_of(item);
      }
    }
    if (!option.repeatable) {
      settings.push_back({&option, joined});
    }
  }

  Question question_;
  OptionList list_;
  std::map<std::string, const Option*, std::less<>> by_keyword_;
};

Environment environment_with(const std::optional<LocalGpu>& local) {
  Environment environment = gpu::local_environment();
  if (local) {
    environment.local_gpu = [local](int /*ordinal*/, const DeviceDatabase& database) {
      Device device = database.get(std::get<1>(*local));
      std::tie(device.name, std::ignore, device.sm_count) = *local;
      return device;
    };
  }
  return environment;
}

/// Asks on another thread, so that this one can give up the GIL and heed Ctrl-C.
template <class Question>
auto ask_interruptibly(const Question& question, Environment environment) {
  std::atomic<bool> is_cancelled = false;
#if SMFIT_WITH_INSPECT
  environment.toolchain = installed_toolchain([&] { return is_cancelled.load(); });
  environment.read_kernels = [&, reader = kernel_reader()](const auto& inputs,
                                                           const KernelFilter& filter,
                                                           const KernelSink& sink) {
    KernelFilter watched = filter;
    watched.heartbeat = [&] {
      if (is_cancelled) {
        throw InputError("interrupted");
      }
    };
    return reader(inputs, watched, [&](const CompiledKernel& kernel, auto gpu) {
      watched.heartbeat();
      sink(kernel, gpu);
    });
  };
#endif
  auto answer = std::async(std::launch::async, [&] { return ask(question, environment); });
  const auto is_ready = [&] {
    const nb::gil_scoped_release released;
    return answer.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready;
  };
  while (!is_ready()) {
    is_cancelled = is_cancelled || PyErr_CheckSignals() != 0;
  }
  if (is_cancelled) {
    throw nb::python_error();
  }
  return answer.get();
}

template <class Question>
void give_inputs(Question& question, std::vector<Input>& inputs) {
  if constexpr (requires { question.inputs; }) {
    question.inputs = std::move(inputs);
  } else if constexpr (requires { question.before; }) {
    question.before = std::move(inputs.at(0));
    question.after = std::move(inputs.at(1));
  } else if constexpr (requires { question.kernel; }) {
    question.kernel.from = std::move(inputs.at(0));
    question.kernel.also_from.assign(inputs.begin() + 1, inputs.end());
  }
}

/// An answer for each result, so that each can be shown and tested like a whole one.
template <class Answer>
std::vector<Answer> parts_of(Answer answer) {
  std::vector<Answer> parts;
  if constexpr (requires { answer.for_all; }) {
    answer.for_all.reset();
  }
  for (auto& result : std::exchange(answer.results, {})) {
    parts.emplace_back(answer).results.push_back(std::move(result));
  }
  return parts;
}

/// Defines NAME(keywords, inputs, local_gpu), NAME_options() and the class of the answer.
template <class Question>
auto bind_question(nb::module_& module, const std::string& name, const char* class_name) {
  using Answer = decltype(ask(Question{}, Environment{}));
  nb::class_<Answer> bound(module, class_name);
  const auto bind_form = [&](const char* method, auto write) {
    bound.def(method, [write](const Answer& answer) {
      std::ostringstream out;
      write(out, answer);
      const std::string text = std::move(out).str();
      return nb::bytes(text.data(), text.size());
    });
  };
  bind_form("json", [](std::ostream& out, const Answer& answer) { write_json(out, answer); });
  bind_form("text", [](std::ostream& out, const Answer& answer) { write_text(out, answer); });
  if constexpr (requires(const Answer& answer) { to_html(answer); }) {
    bind_form("html", [](std::ostream& out, const Answer& answer) { out << to_html(answer); });
  } else if constexpr (std::is_same_v<Answer, SweepAnswer>) {
    bind_form("html", [](std::ostream& out, const Answer& answer) { out << to_svg(answer); });
  }
  bound.def_prop_ro("ok", [](const Answer& answer) { return answer.ok(); });
  if constexpr (requires(Answer answer) { answer.results[0].is_right(); }) {
    bound.def_prop_ro("is_right", [](const Answer& answer) { return answer.is_right(); });
  }
  if constexpr (requires(Answer answer) { answer.results; }) {
    bound.def("parts", parts_of<Answer>);
  }

  const auto form = std::make_shared<Form<Question>>();
  module.def((name + "_options").c_str(), [form] { return form->described(); });
  module.def(
      name.c_str(),
      [form](const nb::dict& keywords, std::vector<Input> inputs,
             const std::optional<LocalGpu>& local) {
        Question question = form->filled(keywords);
        if (inputs.empty()) {
          return ask(question, environment_with(local));
        }
        give_inputs(question, inputs);
        Answer answer = ask_interruptibly(question, environment_with(local));
        if constexpr (requires { answer.undecided; }) {
          if (answer.undecided) {
            throw InputError(*answer.undecided);
          }
        }
        return answer;
      },
      nb::arg("keywords"), nb::arg("inputs"), nb::arg("local_gpu").none());
  return bound;
}

/// Messages can quote bytes that are not UTF-8.
template <class Error>
void bind_error(nb::module_& module, const char* name, PyObject* base) {
  PyObject* type = PyErr_NewException((std::string("smfit.") + name).c_str(), base, nullptr);
  module.attr(name) = nb::borrow(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* raised) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          const std::string message = error.what();
          PyErr_SetObject(
              static_cast<PyObject*>(raised),
              nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"))
                  .ptr());
        }
      },
      type);
}

void bind_all(nb::module_& module) {
  module.attr("version") = SMFIT_VERSION;
  bind_error<InputError>(module, "InputError", PyExc_ValueError);
  bind_error<GpuError>(module, "GpuError", PyExc_RuntimeError);

  using Bytes = std::optional<nb::bytes>;
  nb::class_<Input>(module, "Input")
      .def(
          "__init__",
          [](Input* input, const nb::bytes& path, const Bytes& content, const Bytes& metadata,
             const Bytes& ptx) {
            const auto held = [](const Bytes& bytes) {
              return bytes ? std::optional(std::string(bytes->c_str(), bytes->size()))
                           : std::nullopt;
            };
            new (input) Input{held(path).value(), held(content), held(metadata), held(ptx)};
          },
          nb::arg("path"), nb::arg("content") = nb::none(), nb::arg("triton_metadata") = nb::none(),
          nb::arg("ptx") = nb::none());

  // What a loop over many launches reads, without the cost of JSON.
  bind_question<QueryQuestion>(module, "query", "QueryAnswer")
      .def("filled", [](const QueryAnswer& answer) {
        if (answer.results.size() > 1) {
          throw nb::attribute_error("with several GPUs, look in .results");
        }
        const Occupancy& filled = answer.results.at(0).report.occupancy;
        return std::tuple(filled.blocks_per_sm, filled.warps_per_sm, filled.fraction());
      });
  bind_question<CheckQuestion>(module, "check", "CheckAnswer");
  bind_question<RecommendQuestion>(module, "recommend", "RecommendAnswer");
  bind_question<BoundsQuestion>(module, "bounds", "BoundsAnswer");
  bind_question<SweepQuestion>(module, "sweep", "SweepAnswer");
  bind_question<PlaceQuestion>(module, "place", "PlaceAnswer");
  bind_question<DevicesQuestion>(module, "devices", "DevicesAnswer");
  bind_question<InspectQuestion>(module, "inspect", "InspectAnswer");
  bind_question<DiffQuestion>(module, "diff", "DiffAnswer");
}

}  // namespace
}  // namespace smfit::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) {
  smfit::python::bind_all(module);
}
