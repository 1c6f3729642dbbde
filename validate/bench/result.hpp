// What `smfit bench` measured. Plain data: it needs no CUDA header.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <smfit/devices.hpp>
#include <smfit/findings.hpp>

#include "workloads/cases.hpp"
#include "workloads/terms.hpp"

namespace smfit::bench {

struct BlocksPerSm {
  int predicted = 0;  ///< by smfit
  int api = 0;        ///< by the runtime's occupancy API
  /// Counted on the GPU; absent if the block cannot launch.
  std::optional<int> observed;
};

/// One form's launch with one block.
struct LaunchConfiguration {
  Dim3 block;
  Dim3 grid;
  std::int64_t dynamic_shared_bytes = 0;
  BlocksPerSm blocks_per_sm;
  double occupancy = 0;
  bool recommended = false;  ///< the first choice of `recommend`
};

struct Measurement {
  double median_us = 0;
  double fastest_us = 0;
  double slowest_us = 0;
  double per_second = 0;  ///< in the case's unit
  double ceiling_fraction = 0;
  double relative_error = 0;
  std::optional<bool> same_bits;  ///< over repeated runs, if the form promises that
  std::optional<int> launches;    ///< kernels in one run; unknown for a baseline
  bool correct = false;

  /// The slowest sample less the fastest, over the median.
  [[nodiscard]] double spread() const { return (slowest_us - fastest_us) / median_us; }
};

struct Row {
  std::optional<LaunchConfiguration> launch;  ///< absent for a baseline, which chooses its own
  std::optional<Measurement> measurement;     ///< absent if it cannot launch

  [[nodiscard]] bool wrong_result() const { return measurement && !measurement->correct; }
  [[nodiscard]] bool wrong_prediction() const;
};

/// Where `recommend`'s first choice came among a form's rows.
struct Pick {
  Dim3 block;
  int rank = 0;  ///< 1 is the fastest
  int out_of = 0;
  double relative_time = 1;  ///< as a multiple of the fastest
};

struct FormResult {
  std::string name;
  workloads::Role role{};
  std::optional<Kernel> kernel;  ///< absent for a baseline
  std::vector<Row> rows;         ///< by threads per block

  /// Among the rows with a correct result; null if there is none.
  [[nodiscard]] const Row* fastest() const;
  [[nodiscard]] std::optional<Pick> pick() const;
};

struct CaseResult {
  workloads::Case sizes;
  /// Why the case was not run: it does not fit the GPU.
  std::optional<std::string> refusal;
  workloads::Metric metric;
  double ceiling_per_second = 0;
  /// A memory-bound case so small that L2 can hold it despite rotation.
  bool cached = false;
  std::vector<FormResult> forms;

  /// The form with the fastest correct row; null if there is none.
  [[nodiscard]] const FormResult* fastest() const;
};

struct Result {
  Device device;
  std::vector<CaseResult> cases;
  std::vector<Note> notes;

  /// Every case ran, and every result and prediction was right.
  [[nodiscard]] bool passed() const;
};

/// One sentence for each case that did not fit, wrong result and wrong prediction.
[[nodiscard]] std::vector<std::string> failures_in(const Result& result);

}  // namespace smfit::bench
