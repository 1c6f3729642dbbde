#include <algorithm>

#include <smfit/options.hpp>

#include "support/files.hpp"

namespace smfit {

void OptionList::apply(const std::vector<Setting>& settings) const {
  for (const Setting& setting : settings) {
    located(setting.option->name, [&] { setting.option->set(setting.text); });
  }
  for (const Option& one : options) {
    // Such a face hands over its positional arguments itself, as inputs.
    if (one.required && one.name[0] == '-' &&
        std::ranges::count(settings, &one, &Setting::option) == 0) {
      throw InputError(one.name + " is required");
    }
  }
}

}  // namespace smfit
