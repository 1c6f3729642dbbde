// The page's calls into the library, as JSON. src/protocol.ts has their types.
#include <algorithm>
#include <cstdio>
#include <sstream>

#include <nlohmann/json.hpp>

#include <smfit/form.hpp>
#include <smfit/options.hpp>

namespace smfit::web {
namespace {

using Json = nlohmann::json;
/// Options without their dashes, and their values.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// What lasts from call to call.
struct Held {
  std::string arriving;
  std::map<std::string, Input> files;  ///< by the page's own key, as two can have one name
  std::string reply;
};

Held& held() {
  static Held state;
  return state;
}

Environment browser_environment() {
  return {.read_kernels = kernel_reader(), .local_gpu = [](int, const DeviceDatabase&) -> Device {
            throw InputError("name one, as a page cannot ask which this machine has");
          }};
}

/// The options that need no disk, compiler or GPU.
template <class Question>
OptionList page_options(Question& question) {
  OptionList list;
  add_options(list, question);
  std::erase_if(list.options, [](const Option& option) {
    return option.value_name == "FILE" || option.name == "--nvcc-arg" ||
           option.name == "--measure" || option.name == "--strict" ||
           option.name == "--no-other-sizes" || option.name == "--except";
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
          {"style", html_style()},
          {"options",
           {{"query", described_options<QueryQuestion>()},
            {"check", described_options<CheckQuestion>()},
            {"recommend", described_options<RecommendQuestion>()}}}};
}

std::vector<Input> inputs_in(const Json& request) {
  std::vector<Input> inputs;
  for (const Json& file : request.at("files")) {
    inputs.push_back(held().files.at(file.at("key")));
  }
  return inputs;
}

template <class Question>
Json answer_to(const std::string& command, const Json& request) {
  Question question;
  const OptionList list = page_options(question);
  std::vector<Input> inputs = inputs_in(request);
  std::vector<std::string> words{command};
  for (const Input& input : inputs) {
    words.insert(words.end(), {"--from", input.path});
  }
  std::vector<Setting> found;
  for (const auto& [name, value] : request.at("settings").get<Settings>()) {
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
  for (Input& input : inputs) {
    (question.kernel.from ? question.kernel.also_from.emplace_back()
                          : question.kernel.from.emplace()) = std::move(input);
  }
  const auto answer = ask(question, browser_environment());
  Json reply{{"html", to_html(answer)},
             {"commandLine", command_line(words)},
             {"ok", answer.ok()},
             {"used", values_used(answer.results.at(0))},
             {"advised", Json::object()}};
  if constexpr (std::is_same_v<Question, RecommendQuestion>) {
    reply["advised"] = values_advised(answer);
  }
  return reply;
}

/// Each keystroke reads the files again, so a long log or trace is kept as its rows.
void condense(Input& input) {
  constexpr std::size_t long_bytes = 1 << 18;
  if (input.content->size() < long_bytes) {
    return;
  }
  const InspectAnswer inspected = ask(InspectQuestion{{input}}, browser_environment());
  const auto is_code = [](const AssessedKernel& assessed) {
    return assessed.kernel.resources_unknown && !assessed.kernel.profile;
  };
  std::ostringstream saved;
  write_json(saved, inspected);
  if (saved.view().size() < input.content->size() &&
      std::ranges::none_of(inspected.kernels, is_code)) {
    input.content = std::move(saved).str();
  }
}

void open_file(const Json& request) {
  Input input{request.at("name"), std::exchange(held().arriving, {})};
  if (input.path.ends_with(".cu") || input.path.ends_with(".cuh")) {
    throw InputError(
        input.path +
        ": a browser cannot compile it. Run `nvcc -ptx -lineinfo` on it, and drop the PTX here");
  }
  condense(input);
  held().files[request.at("key")] = std::move(input);
}

KernelListing listing_for(const Json& request) {
  return list_kernels(inputs_in(request),
                      DeviceDatabase().find(request.at("gpu").get<std::string>()),
                      browser_environment());
}

/// Prints a line for each launch as soon as it is judged.
Json check_launches(const Json& request) {
  const std::vector<Input> inputs = inputs_in(request);
  const auto sms = request.at("sms").get<std::string>();
  CheckQuestion question{{.names = {request.at("gpu").get<std::string>()},
                          .sm_count = sms.empty() ? std::nullopt : std::optional(int_from(1)(sms))},
                         {.from = inputs.at(0), .also_from = {inputs.begin() + 1, inputs.end()}}};
  question.skips_other_sizes = true;
  question.result_sink = [](const CheckResult& result) {
    const Check& found = result.check;
    const Json line{{"pattern", result.kernel},
                    {"nth", std::to_string(result.nth)},
                    {"verdict", name(found.verdict)},
                    {"finding", !found.faults.empty()     ? found.faults[0].message
                                : !found.problems.empty() ? found.problems[0].message
                                                          : ""}};
    std::puts(line.dump(-1, ' ', true, Json::error_handler_t::replace).c_str());
  };
  static_cast<void>(ask(question, browser_environment()));
  return Json::object();
}

Json described_listing(const Json& request) {
  const KernelListing listing = listing_for(request);
  Json choices = Json::array();
  for (const ListedChoice& choice : listing.choices) {
    choices.push_back(
        {{"pattern", choice.pattern},
         {"nth", choice.nth ? std::to_string(*choice.nth) : ""},
         {"label", choice.label},
         {"details", choice.details},
         {"finding", choice.finding},
         {"verdict", choice.verdict ? name(*choice.verdict) : ""},
         {"hasCode", choice.has_code},
         {"hasLaunch", choice.has_launch},
         {"hasArguments", choice.kernel.profile && choice.kernel.profile->arguments},
         {"isProfiled", choice.kernel.profile.has_value()},
         {"files", choice.files},
         {"resourcesFile", choice.resources_file},
         {"stated", choice.stated},
         {"best", choice.best},
         {"tuningNotes", choice.kernel.profile.value_or(ProfiledLaunch{}).tuning_notes},
         {"likelyGpus", choice.likely_gpus}});
  }
  return {{"choices", choices}, {"warnings", listing.warnings}};
}

Json found_choice(const Json& request) {
  const KernelListing listing = listing_for(request);
  const auto typed = request.at("nth").get<std::string>();
  const auto found = listing.find(request.at("pattern"),
                                  typed.empty() ? std::nullopt : std::optional(int_from(1)(typed)));
  if (!found) {
    throw InputError("No one kernel matches");
  }
  const ListedChoice& choice = listing.choices[*found];
  return {{"pattern", choice.pattern}, {"nth", choice.nth ? std::to_string(*choice.nth) : ""}};
}

Json reply_to(const char* text) try {
  const Json request = Json::parse(text);
  const auto call = request.at("call").get<std::string>();
  if (call == "open") {
    open_file(request);
    return Json::object();
  }
  if (call == "close") {
    held().files.erase(request.at("key").get<std::string>());
    return Json::object();
  }
  return call == "catalogue"   ? catalogue()
         : call == "list"      ? described_listing(request)
         : call == "checkAll"  ? check_launches(request)
         : call == "find"      ? found_choice(request)
         : call == "check"     ? answer_to<CheckQuestion>(call, request)
         : call == "recommend" ? answer_to<RecommendQuestion>(call, request)
                               : answer_to<QueryQuestion>(call, request);
} catch (const std::exception& error) {
  return {{"error", error.what()}};
}

}  // namespace
}  // namespace smfit::web

/// Where to put a file's bytes, before the call "open".
extern "C" char* smfit_room(std::size_t bytes) {
  return smfit::web::held().arriving.assign(bytes, '\0').data();
}

/// The reply lasts until the next call.
extern "C" const char* smfit_call(const char* request) {
  using namespace smfit::web;
  held().reply = reply_to(request).dump(-1, ' ', false, Json::error_handler_t::replace);
  return held().reply.c_str();
}
