// Results are compared as what they are. The bit patterns are from IEEE 754 and the bfloat16
// format.
#include <cmath>

#include <smfit/check.hpp>

#include "summary/analysis.hpp"
#include "summary/stores.hpp"
#include "support/catch.hpp"
#include "support/test_files.hpp"
#include "tune/same_text.hpp"

namespace smfit::test {
namespace {

ptx::Stores stores_of(const std::string& architecture, const std::string& kernel) {
  const KernelCode code = read_code(read_text(SMFIT_STORES_PTX + architecture + ".ptx"), kernel);
  REQUIRE(code.analysis);
  return find_stores(code.analysis->program);
}

struct IndexAndValue {
  int index = 0;
  float value = 0;
};

}  // namespace

TEST_CASE("a buffer is compared as the type that the kernel stores in it") {
  const std::string architecture = GENERATE("90", "100");
  const auto are_same = [&]<class Item>(const std::string& kernel, std::vector<Item> a,
                                        std::vector<Item> b, double tolerance = usual_tolerance) {
    BufferTypes types;
    const ptx::Stores stores = stores_of(architecture, kernel);
    CHECK(std::ranges::count(stores.by_field, false, &std::vector<TypedStore>::empty) == 1);
    std::ranges::for_each(stores.by_field, [&](const auto& own) { types.add_pointer(4096, own); });
    return types.compare(4096, std::as_bytes(std::span(a)), std::as_bytes(std::span(b)), tolerance)
               .count == 0;
  };
  INFO(architecture);
  using Floats = std::vector<float>;
  CHECK(are_same("floats", Floats{1, 1000}, Floats{1, 1000.01F}));
  CHECK(are_same("float_sum", Floats{1, 1000}, Floats{1, 1000.01F}));
  CHECK_FALSE(are_same("floats", Floats{1, 1000}, Floats{1, 1000.01F}, 0));
  CHECK_FALSE(are_same("floats", Floats{1, 1000}, Floats{1, 1002}));
  CHECK_FALSE(are_same("floats", Floats{100, 5}, Floats{140, 5}));
  CHECK_FALSE(are_same("floats", Floats{1, 1000}, Floats{0, 1000}));
  CHECK_FALSE(are_same("floats", Floats{1}, Floats{NAN}));

  CHECK(are_same("doubles", std::vector{0.3}, std::vector{0.1 + 0.2}));
  CHECK_FALSE(are_same("doubles", std::vector{0.3}, std::vector{0.3000001}));
  CHECK_FALSE(are_same("integers", std::vector{1'000'000'000}, std::vector{1'000'008'000}));
  using Pixel = std::vector<unsigned char>;
  CHECK_FALSE(are_same("pixels", Pixel{200, 1, 2, 64}, Pixel{0, 1, 2, 64}));

  using Halves = std::vector<std::uint16_t>;
  CHECK(are_same("halves", Halves{0x3C00, 0x3C00}, Halves{0x3C00, 0x3C01}));        // one ulp
  CHECK_FALSE(are_same("halves", Halves{0x3C00, 0x3C00}, Halves{0x5C00, 0x3C00}));  // 1 and 256
  CHECK_FALSE(are_same("halves", Halves{0x3C00, 0x3C00}, Halves{0x7E00, 0x3C00}));  // NaN
  CHECK(are_same("packed_bfloats", Halves{0x3F80, 0x3F80}, Halves{0x3F81, 0x3F7F}));
  CHECK_FALSE(are_same("packed_bfloats", Halves{0x3F80, 0x3F80}, Halves{0x3F84, 0x3F80}));  // 3%

  using Pairs = std::vector<IndexAndValue>;
  CHECK(are_same("indexed_values", Pairs{{7, 2}, {7, 5}}, Pairs{{7, 2}, {7, 5.0001F}}));
  CHECK_FALSE(are_same("indexed_values", Pairs{{7, 2}}, Pairs{{4'000'000, 2}}));
  CHECK_FALSE(are_same("indexed_values", Pairs{{1'000'000'000, 2}}, Pairs{{1'000'000'001, 2}}));
}

TEST_CASE("where the type is not known, only equal bits are the same") {
  const std::vector<float> a{1, 1, 1};
  const std::vector<float> b{1.000001F, 1.000001F, 1.000001F};
  const std::vector<TypedStore> floats{{Element::float32, 4, 0, 4}};
  BufferTypes types;
  const auto are_same = [&](std::size_t index) {
    return types
               .compare(100 + 4 * index, std::as_bytes(std::span(a).subspan(index, 1)),
                        std::as_bytes(std::span(b).subspan(index, 1)), usual_tolerance)
               .count == 0;
  };
  types.add_pointer(104, floats);
  types.add_pointer(108, {});  // another buffer of the pool, which is only read
  CHECK((!are_same(0) && are_same(1) && !are_same(2)));
  types.add_pointer(104, std::vector<TypedStore>{{Element::bits, 4, 0, 4}});
  CHECK_FALSE(are_same(1));
  CHECK_THAT(stores_of(GENERATE("90", "100"), "through_table").why_elsewhere,
             has_text("reads from memory"));
}

TEST_CASE("an int and its stale padding are not taken for a pointer") {
  constexpr std::uint64_t buffer = 0x7f00'0000'0000;
  const auto bytes_of = [](std::vector<std::uint64_t> words) {
    const std::span bytes = std::as_bytes(std::span(words));
    return std::vector(bytes.begin(), bytes.end());
  };
  Query query{
      Kernel{16}, {{32}, {{1}}}, {}, read_code(read_text(SMFIT_STORES_PTX "90.ptx"), "look_up")};
  // An index of 1, and then the high half of an address.
  query.code.arguments = {bytes_of({buffer}), bytes_of({buffer + 1, buffer + (1 << 20)})};
  query.code.allocations = {{buffer - 4096, 8192}, {buffer + (1 << 20), 8}};
  CHECK(check(DeviceDatabase().find("h100").value(), query).verdict == Verdict::ok);
}

TEST_CASE("printed text may differ in its times, and in what varies by itself") {
  const tuning::Texts one{{"out", "PASS\nsum 12 mean 0.5000\nseed 1\ntook 3 ms\n"}};
  const tuning::Texts two{{"out", "PASS\nsum 12 mean 0.5000\nseed 2\ntook 3 ms\n"}};
  const auto difference = [&](const std::string& found, std::optional<double> tolerance) {
    return tuning::text_difference(std::array{&one, &two}, {{"out", found}}, tolerance);
  };
  CHECK(difference("sum 12 mean 0.5001\nPASS\nseed 3\ntook 2 ms\n", 1e-3).empty());
  CHECK_THAT(difference("FAIL\nsum 12 mean 0.5000\nseed 3\ntook 3 ms\n", {}), has_text("FAIL"));
  CHECK_THAT(difference("sum 12 mean 0.5000\nseed 3\ntook 3 ms\n", {}), has_text("PASS"));
  CHECK_THAT(difference("PASS\nsum 13 mean 0.5000\nseed 3\ntook 3 ms\n", 1e-3), has_text("sum 13"));
  CHECK_THAT(difference("PASS\nsum 12 mean 0.5100\nseed 3\ntook 3 ms\n", 1e-3), has_text("0.5100"));
}

}  // namespace smfit::test
