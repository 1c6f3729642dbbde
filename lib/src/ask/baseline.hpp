// The faults that an earlier `check --json` had.
#pragma once

#include <set>

#include <smfit/ask.hpp>

namespace smfit {

class Baseline {
 public:
  /// Throws InputError if that is not the JSON of `check`.
  explicit Baseline(const Input& input);

  /// Marks the results whose faults are all known, and lists the known faults that are gone.
  void apply(const CheckQuestion& question, CheckAnswer& answer) const;

  /// What stays of a fault when lines move and sizes change.
  struct Key {
    std::string kernel;
    std::string code;
    std::string subject;  ///< the memory at fault, or the GPU that refuses the launch

    friend auto operator<=>(const Key&, const Key&) = default;
  };

 private:
  std::set<Key> known_;
};

}  // namespace smfit
