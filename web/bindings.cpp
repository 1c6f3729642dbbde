// The page's calls into the library, as JSON. src/protocol.ts has their types.
#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include <smfit/options.hpp>

namespace smfit::web {
namespace {

using Json = nlohmann::json;
/// Options without their dashes, and their values.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// What lasts from call to call.
struct Held {
  std::string file_content;
  std::string reply;
};

Held& held() {
  static Held state;
  return state;
}

Environment browser_environment() {
  return {.read_kernels = kernel_reader(), .local_gpu = [](int, const DeviceDatabase&) -> Device {
            throw InputError("--gpu: name a GPU, as a page cannot ask which one this machine has");
          }};
}

/// The options that need no disk, compiler or GPU.
template <class Question>
OptionList page_options(Question& question) {
  OptionList list;
  add_options(list, question);
  std::erase_if(list.options, [](const Option& option) {
    return option.value_name == "FILE" || option.name == "--nvcc-arg" || option.name == "--measure";
  });
  return list;
}

template <class Question>
Json described_options() {
  Question question;
  Json described = Json::array();
  for (const Option& option : page_options(question).options) {
    described.push_back({{"name", option.name.substr(2)},
                         {"kind", option.value_name},
                         {"help", option.help},
                         {"group", option.group}});
  }
  return described;
}

Json catalogue() {
  const DeviceDatabase database;
  Json names = Json::array();
  for (const auto* devices : {&database.gpus(), &database.architectures()}) {
    for (const Device& device : *devices) {
      names.push_back(device.name);
    }
  }
  return {{"gpus", names},
          {"options",
           {{"query", described_options<QueryQuestion>()},
            {"recommend", described_options<RecommendQuestion>()}}}};
}

template <class Question>
Json answer_to(const std::string& command, const Settings& settings) {
  Question question;
  const OptionList list = page_options(question);
  std::vector<std::string> words{command};
  std::vector<Setting> found;
  for (const auto& [name, value] : settings) {
    const auto option = std::ranges::find(list.options, "--" + name, &Option::name);
    if (option == list.options.end()) {
      throw InputError(command + " has no option '" + printable(name) + "' here");
    }
    found.push_back({&*option, value});
    words.push_back(option->name);
    if (!option->value_name.empty()) {
      words.push_back(value);
    }
  }
  list.apply(found);
  if (question.kernel.from) {
    question.kernel.from->content = held().file_content;
  }
  return {{"html", to_html(ask(question, browser_environment()))},
          {"commandLine", command_line(words)}};
}

Json open_file(const std::string& name, const std::string& gpu) {
  const Environment environment = browser_environment();
  Input input{name, std::exchange(held().file_content, {})};
  std::optional<Device> gpu_at_hand;
  try {
    gpu_at_hand = DeviceDatabase().find(gpu);
  } catch (const InputError&) {
    gpu_at_hand.reset();  // half typed; its own field says so
  }
  const InspectAnswer inspected = ask(InspectQuestion{{input}}, environment);
  std::ostringstream summary;
  if (std::ranges::none_of(inspected.kernels, [](const AssessedKernel& assessed) {
        return assessed.kernel.resources_unknown && !assessed.kernel.profile;  // PTX
      })) {
    write_text(summary, inspected);
    // Each keystroke reads the file again, so a long trace is kept as its rows.
    std::ostringstream saved;
    write_json(saved, inspected);
    if (saved.view().size() < input.content->size()) {
      input.content = std::move(saved).str();
    }
  }
  const std::vector<KernelChoice> choices = kernel_choices(input, gpu_at_hand, environment);
  held().file_content = *std::move(input.content);
  Json kernels = Json::array();
  for (const KernelChoice& choice : choices) {
    kernels.push_back({{"pattern", choice.pattern},
                       {"label", choice.label},
                       {"gpu", choice.gpu},
                       {"hasLaunch", choice.has_launch},
                       {"isPtx", choice.is_ptx}});
  }
  return {{"kernels", kernels}, {"summary", summary.str()}};
}

Json reply_to(const char* text) try {
  const Json request = Json::parse(text);
  const auto call = request.at("call").get<std::string>();
  if (call == "catalogue") {
    return catalogue();
  }
  if (call == "open") {
    return open_file(request.at("name"), request.at("gpu"));
  }
  const auto settings = request.at("settings").get<Settings>();
  return call == "recommend" ? answer_to<RecommendQuestion>(call, settings)
                             : answer_to<QueryQuestion>(call, settings);
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

}  // namespace
}  // namespace smfit::web

/// Where to put a file's bytes, before the call "open".
extern "C" char* smfit_room(std::size_t bytes) {
  return smfit::web::held().file_content.assign(bytes, '\0').data();
}

/// The reply lasts until the next call.
extern "C" const char* smfit_call(const char* request) {
  using namespace smfit::web;
  held().reply = reply_to(request).dump(-1, ' ', false, Json::error_handler_t::replace);
  return held().reply.c_str();
}
