#include <algorithm>
#include <bit>

#include <smfit/recommend.hpp>

#include "model/requests.hpp"
#include "model/search/subject.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace smfit::test {
namespace {

Request varied_request(Random& random) {
  Request request;
  request.kernel = {random.one_of({0, 16, 40, 63}), random.one_of({0, 0, 4096})};
  request.kernel.max_threads_per_block = random.one_of({0, 0, 128, 200});
  request.dynamic_shared = {0, random.one_of({0, 0, 8, 100}), random.one_of({0, 0, 256})};
  const auto extent = [&] {
    return random.one_of<std::int64_t>({1, 3, 20, 40, 1000, 4097, 200'000});
  };
  request.work = Work{{extent() * random.one_of({1, 1000}), random.one_in(2) ? extent() : 1,
                       random.one_in(3) ? extent() : 1}};
  if (random.one_in(5)) {
    request.work->tile = Dim3{128, 64};
  } else if (random.one_in(4)) {
    request.work->items_per_thread = {4, 2};
  }
  request.cluster = random.one_in(8) ? std::optional(Dim3{4}) : std::nullopt;
  request.grid_stride = random.one_in(6);
  request.cooperative = random.one_in(8);
  request.power_of_two = random.one_in(4);
  request.block_multiple = random.one_of({32, 32, 32, 48, 64});
  request.block_x = random.one_in(5) ? std::optional(random.one_of({8, 24, 32})) : std::nullopt;
  return request;
}

void require_legal(const Device& device, const Request& request, const Candidate& candidate) {
  const std::int64_t threads = volume(candidate.block);
  REQUIRE((threads % warp_size == 0 && threads % request.block_multiple == 0));
  REQUIRE((!request.power_of_two || std::has_single_bit(static_cast<std::uint64_t>(threads))));
  REQUIRE(candidate.block.x == request.block_x.value_or(candidate.block.x));
  // Without an SM count, a resident grid is left to the caller.
  const Dim3 grid = candidate.grid.value_or(request.cluster.value_or(Dim3{}));
  const Report report = analyze(device, query_of(request, candidate.block, grid));
  REQUIRE(report.launchable());
  REQUIRE(report.occupancy.blocks_per_sm == candidate.blocks_per_sm);
  REQUIRE((uses_resident_grid(request) ? report.waves <= 1.0 : report.coverage == 1.0));
  REQUIRE_FALSE(candidate.reason.empty());
}

}  // namespace

TEST_CASE("every candidate launches, covers the work and keeps the constraints") {
  const DeviceDatabase database;
  Random random(6);
  int answered = 0;
  for (int draw = 0; draw < 2000; ++draw) {
    const Device& device = random.element_of(database.gpus());
    const Request request = varied_request(random);
    const Recommendation found = recommend(device, request);
    INFO("draw " << draw << " on " << device.name);
    REQUIRE(found.candidates.empty() != found.problems.empty());
    REQUIRE(std::ranges::is_sorted(found.candidates, {}, &Candidate::relative_time));
    answered += found.candidates.empty() ? 0 : 1;
    for (const Candidate& candidate : found.candidates) {
      require_legal(device, request, candidate);
    }
  }
  CHECK(answered > 1200);
}

TEST_CASE("dispatch is paid for each block, whatever a thread loads") {
  // On an H100 a vectorised GELU of this size was slowest at 64 threads, 20% behind 512.
  const Request request{.kernel = {.registers_per_thread = 25}, .work = Work{{50'331'648}, {8}}};
  CHECK(recommend(DeviceDatabase().get("h100"), request).candidates.at(0).block.x >= 128);
}

TEST_CASE("a clustered launch is timed with the eight blocks that an H100's SM really holds") {
  const Device device = DeviceDatabase().get("h100");
  search::Subject subject(device, Request{.work = Work{{1'000'000}}, .cluster = Dim3{2}});
  CHECK(subject.proposals_at({64}).at(0).fill.resident_blocks_per_sm == 8);
}

TEST_CASE("a fixed grid is kept, and a cooperative one must be resident") {
  const Device device = DeviceDatabase().get("h100");
  Request request;
  request.grid = Dim3{2000};
  CHECK(recommend(device, request).candidates.at(0).grid == Dim3{2000});
  request.cooperative = true;
  for (const Candidate& candidate : recommend(device, request).candidates) {
    CHECK(candidate.blocks_per_sm * 132 >= 2000);
  }
  request.grid = Dim3{5000};
  CHECK(recommend(device, request).problems.at(0).code == ProblemCode::cooperative_grid_too_large);
}

TEST_CASE("one launch is found for several GPUs") {
  const DeviceDatabase database;
  Request request;
  request.kernel.registers_per_thread = 30;
  request.dynamic_shared.bytes_per_thread = 100;
  request.work = Work{{100'000'000}};
  const std::vector<Target> targets{{database.get("h100"), request},
                                    {database.get("gtx 280"), request}};
  const Candidate shared = recommend_for_all(targets).value();
  for (const Target& target : targets) {
    const Report report = analyze(target.device, query_of(request, shared.block, shared.grid));
    CHECK(report.launchable());
    CHECK(report.coverage == 1.0);
  }
}

}  // namespace smfit::test
