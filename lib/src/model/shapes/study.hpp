// The launches that a kernel's code allows, and what each would cost.
#pragma once

#include "code/shared_check.hpp"
#include "model/shapes/time_model.hpp"

namespace smfit::shapes {

/// The device must outlive it, and the request must have code.
class Study {
 public:
  Study(const Device& device, const Request& request);

  /// Every allowed block worth weighing. Their relative times are not set.
  [[nodiscard]] std::vector<Weighed> weigh_all();
  /// Any block that launches, allowed or not.
  [[nodiscard]] std::optional<Weighed> weigh(const Dim3& block);
  /// Why the code is wrong at this block; empty if nothing shows that it is.
  [[nodiscard]] std::string objection_to(const Dim3& block);

  [[nodiscard]] const Profile& profile_at(const LaunchOption& option);
  [[nodiscard]] Traffic traffic_at(const LaunchOption& option);
  /// A typical thread's way through the code.
  [[nodiscard]] std::vector<ptx::Stretch> path_at(const LaunchOption& option);

  [[nodiscard]] const Mapping& mapping() const { return mapping_; }
  [[nodiscard]] const ptx::Analysis& analysis() const { return analysis_; }
  /// The request, with a grid-stride loop if the code has one.
  [[nodiscard]] const Request& request() const { return request_; }
  /// These three are known after weigh_all.
  [[nodiscard]] const std::optional<Dim3>& only_block() const { return only_block_; }
  [[nodiscard]] const std::string& doubt() const { return mapping_.doubt; }
  [[nodiscard]] bool used_guess() const { return used_guess_; }

 private:
  [[nodiscard]] std::vector<Dim3> allowed_blocks();
  [[nodiscard]] std::vector<Dim3> blocks_that_fit_shared(const std::vector<Dim3>& blocks);
  [[nodiscard]] const ptx::SharedCheck& shared_check_at(const Dim3& block);
  [[nodiscard]] std::optional<LaunchOption> option_of(const Dim3& block);
  void add_doubt(std::string_view why);

  using BlockKey = std::array<std::int64_t, 3>;

  const Device& device_;
  Request request_;
  const ptx::Analysis& analysis_;
  ptx::Prober prober_;
  Mapping mapping_;
  std::optional<Dim3> only_block_;
  bool used_guess_ = false;
  std::map<BlockKey, Profile> profiles_;
  std::map<BlockKey, ptx::SharedCheck> shared_checks_;
};

}  // namespace smfit::shapes
