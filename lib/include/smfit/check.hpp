// Is this launch right, and does it give the same result as that one?
#pragma once

#include <smfit/query.hpp>
#include <smfit/verdict.hpp>

namespace smfit {

enum class SizeCause { index_overflow, grid_dimension, fault };

[[nodiscard]] std::string_view name(SizeCause cause);

/// What a statement about other sizes takes the host to change with the size. The block, the
/// dynamic shared memory and the other arguments stay.
struct HostScaling {
  bool grid = false;     ///< it is rounded up to cover the size
  bool buffers = false;  ///< they grow in proportion; otherwise they are large enough
};

/// The launch was checked at `largest` and found right, and at the next size and found wrong.
struct SizeLimit {
  std::size_t argument = 0;  ///< counted from 0
  std::int64_t largest = 0;
  SizeCause cause{};
  std::int64_t failing_size = 0;
  std::optional<Fault> fault;  ///< at that size, unless its type or the GPU cannot take it
  HostScaling scaling;
};

/// The launch was checked and found right at the next multiples, and wrong between them.
struct SizeMultiple {
  std::size_t argument = 0;  ///< counted from 0
  std::int64_t multiple = 0;
  std::int64_t failing_size = 0;
  Fault fault;  ///< at that size
  HostScaling scaling;
};

/// A launch against one that is known to be right.
struct ResultComparison {
  SameResult result = SameResult::unknown;
  Basis basis = Basis::sampled;
  /// An example of the difference, or why it is not known.
  std::string reason;
};

struct Check {
  /// With the grid that was checked. That is absent if neither it nor a problem was given: then
  /// only the block was judged.
  Launch launch;
  Verdict verdict = Verdict::unknown;
  Basis basis = Basis::sampled;
  std::vector<Fault> faults;
  std::vector<Problem> problems;  ///< why the GPU would refuse it
  /// Why the verdict is unknown, and what would settle it.
  std::string reason;
  std::optional<Launch> cure;  ///< for a wrong launch, a near one that passes
  std::optional<Launch> old_launch;
  std::optional<ResultComparison> comparison;
  std::vector<SizeLimit> size_limits;
  std::vector<Note> notes;
  std::vector<std::string> assumptions;  ///< what an `ok` rests on
  std::vector<SizeMultiple> size_multiples;
};

/// Finding the sizes at which a launch breaks takes several times as long as its verdict.
enum class OtherSizes { tried, left_out };

/// The query needs code. Throws InputError for what is no launch at all, or for arguments that do
/// not suit the kernel.
///
///   smfit::Query query{kernel, {{1024}, {{29}}}, {}, smfit::read_code(ptx, "scale")};
///   query.code.arguments = {smfit::Buffer{120'000}, std::int64_t{30'000}};
///   assert(smfit::check(h100, query).verdict == smfit::Verdict::wrong);
[[nodiscard]] Check check(const Device& device, const Query& query,
                          const std::optional<Launch>& old_launch = {},
                          OtherSizes other_sizes = OtherSizes::tried);

}  // namespace smfit
