#include "fixtures.hpp"

namespace smfit::test {
namespace {

Outcome with_budget(const std::string& rules, std::vector<std::string> arguments) {
  const TemporaryDirectory directory;
  arguments.insert(arguments.end(), {"--budget", directory.write("budget.toml", rules)});
  return run_smfit(arguments);
}

Outcome check_rule(const std::string& pattern, const std::string& keys,
                   const std::string& input = "grown.cubin") {
  return with_budget("[[kernel]]\npattern = '" + pattern + "'\n" + keys, {"inspect", built(input)});
}

/// For sources/transpose.cu, which takes (out, in, width, height).
Outcome check_transpose(const std::string& keys, int version = 1) {
  return with_budget("format_version = " + std::to_string(version) +
                         "\n[[kernel]]\npattern = 'transpose'\n" + keys,
                     {"inspect", built("launches.fatbin")});
}

}  // namespace

TEST_CASE("a budget gives each pattern's launch, and lists what breaks it") {
  const Json kept =
      json_of({"inspect", built("orchard.cubin"), "--budget", fixture("budget.toml")});
  CHECK(kept.at("violations") == Json::array());
  const Json& tiled = row_named(kept.at("kernels"), tiled_name);
  CHECK(tiled.at("block") == Json({32, 4, 1}));
  CHECK(tiled.at("dynamic_smem_source") == "budget");
  CHECK(tiled.at("blocks_per_sm") == 10);  // 233,472 / 21,504

  const Json broken =
      json_of({"inspect", built("grown.cubin"), "--budget", fixture("budget.toml")}, 1);
  Json limits;
  for (const Json& violation : broken.at("violations")) {
    limits.push_back(violation.at("limit"));
  }
  CHECK(limits == Json({"max_static_smem", "min_occupancy", "max_spill_stores"}));
}

TEST_CASE("each limit holds at its value, and breaks one past it") {
  struct Edge {
    std::string pattern, key, kept, broken, input;
  };
  for (const Edge& edge : {Edge{"crowded", "max_registers", "32", "31", "grown.cubin"},
                           Edge{"tiled", "max_static_smem", "40000", "39999", "grown.cubin"},
                           Edge{"indexed", "max_stack", "64", "63", "grown.cubin"},
                           Edge{"crowded", "max_spill_stores", "52", "51", "grown.log"},
                           Edge{"tiled", "min_blocks_per_sm", "5", "6", "grown.cubin"},
                           Edge{"tiled", "min_occupancy", "0.3125", "0.32", "grown.cubin"},
                           Edge{"tiled", "block", "[64, 2]", "129", "grown.cubin"},
                           Edge{"plain", "dyn_smem", "'227K'", "232449", "grown.cubin"}}) {
    INFO(edge.key);
    CHECK(check_rule(edge.pattern, edge.key + " = " + edge.kept, edge.input).status == 0);
    CHECK(check_rule(edge.pattern, edge.key + " = " + edge.broken, edge.input).status == 1);
  }
  CHECK_THAT(check_rule("recursive", "max_stack = '1M'", "liblinked.so").out,
             has_text("has no bound"));
}

TEST_CASE("a fault in a budget gets file, line and cause") {
  using Case = std::pair<Outcome, std::string>;
  for (const auto& [outcome, cause] :
       {Case{check_rule("pear", ""), "budget.toml:2: pattern 'pear' matches no kernel"},
        Case{check_rule("plain", "arch = 'sm_80'"), "matches no kernel for sm_80"},
        Case{check_rule("plain", "max_register = 8"), ":3: unknown key 'max_register'"},
        Case{check_rule("plain", "min_occupancy = 50"), "50% is 0.5"},
        Case{check_rule("plain", "min_occupancy = nan"), "from 0 to 1"},
        Case{check_rule("plain", "block = 0"), ":3: block is wrong"},
        Case{check_rule("plain", "max_registers = -1"), ":3: max_registers is wrong"},
        Case{check_rule("crowded", "max_spill_stores = 8"), "cannot be checked for crowded"},
        Case{check_rule("crowded", "max_spill_stores = 0", "cuda-12.4.cubin"), "cannot be checked"},
        Case{with_budget("", {"inspect", built("grown.cubin")}), "needs a [[kernel]] section"},
        Case{with_budget("format_version = 3", {"inspect", built("grown.cubin")}),
             "versions up to 2"},
        Case{with_budget("[[kernel]]\npattern = 'tide'",
                         {"inspect", fixture("logs/ptxas-truncated.txt")}),
             "incomplete"}}) {
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, has_text(cause));
    CHECK_THAT(outcome.out, !has_text("Within budget"));
  }
}

TEST_CASE("a rule with a whole launch fails if that is wrong") {
  const std::string launch = "block = '32x8'\nargs = '280000B,280000B,1000,70'\n";
  CHECK(check_transpose(launch + "grid = '32x9'").status == 0);
  CHECK(check_transpose(launch + "problem = '1000x70'").status == 0);
  const Outcome short_grid = check_transpose(launch + "grid = '31x9'");
  CHECK(short_grid.status == 1);
  CHECK_THAT(unwrapped(short_grid.out), has_text("Use a grid of 32x9"));
  CHECK(check_transpose(launch + "grid = '32x65536'").status == 1);
  CHECK(check_transpose("block = '32x8'\ngrid = '32x9'\nargs = '279996B,_,1000,70'").status == 1);
  // A later rule's grid does not hide an earlier one's.
  CHECK(
      check_transpose(launch + "grid = 1\n[[kernel]]\npattern = 'transp*'\ngrid = '32x9'").status ==
      1);
}

TEST_CASE("a launch that cannot be checked is no pass") {
  using Case = std::pair<Outcome, std::string>;
  for (const auto& [outcome, cause] :
       {Case{check_rule("plain", "block = 32\ngrid = 2"), "no PTX"},
        Case{check_transpose("grid = 2"), "Give its block too"},
        Case{check_transpose("block = 32\nargs = '_,_'"), "takes 4 arguments"},
        Case{check_transpose("block = 32\nargs = [1, 2]"), "text in quotes"}}) {
    CHECK(outcome.status == 2);
    CHECK_THAT(unwrapped(outcome.err), has_text(cause));
  }
  const Outcome unknown = check_transpose("block = '32x8'\ngrid = '32x9'");
  CHECK(unknown.status == 0);
  CHECK_THAT(unwrapped(unknown.out), has_text("not known to be right"));
}

TEST_CASE("a block alone is checked against the code, in any version") {
  // tile_sums has a shared tile of 32x8.
  const auto check_block = [](const std::string& block, int version) {
    return with_budget("format_version = " + std::to_string(version) +
                           "\n[[kernel]]\npattern = 'tile_sums'\nblock = '" + block + "'",
                       {"inspect", built("launches.fatbin"), "--gpu", "h100"});
  };
  CHECK(check_block("32x8", 2).status == 0);
  CHECK(check_block("32x16", 2).status == 1);
  const Outcome old = check_block("32x16", 1);
  CHECK(old.status == 1);
  CHECK_THAT(unwrapped(old.out), has_text("block 32x16 is wrong"));
}

TEST_CASE("diff checks a budget's launch on the new build alone") {
  const std::string saved = run_smfit({"inspect", built("launches.fatbin"), "--json"}).out;
  const TemporaryDirectory directory;
  const std::vector<std::string> diff{"diff", directory.write("old.json", saved),
                                      built("launches.fatbin")};
  const std::string rule =
      "[[kernel]]\npattern = 'transpose'\nblock = '32x8'\nargs = '_,_,64,64'\n";
  CHECK(with_budget(rule + "grid = '2x8'", diff).status == 0);
  CHECK(with_budget(rule + "grid = '2x7'", diff).status == 1);
}

TEST_CASE("--kernel does not make a budget's other patterns wrong") {
  CHECK(run_smfit({"inspect", built("grown.cubin"), "--budget", fixture("budget.toml"), "--kernel",
                   "plain"})
            .status == 0);
}

TEST_CASE("diff takes launches and limits from a budget") {
  const std::vector<std::string> diff{"diff", built("orchard.cubin"), built("grown.cubin"),
                                      "--kernel", "tiled"};
  CHECK(run_smfit(diff).status == 1);
  // With 150 KiB more, one block fits before and after.
  const std::string rule = "[[kernel]]\npattern = 'tiled'\ndyn_smem = '150K'\n";
  CHECK(with_budget(rule, diff).status == 0);
  CHECK_THAT(with_budget(rule + "max_static_smem = 4096", diff).out,
             has_text("No regressions; over budget"));
  CHECK_THAT(with_budget("[[kernel]]\npattern = 'tiled'\ndyn_smem = '200K'", diff).out,
             has_text("cannot launch"));
  CHECK(with_budget("[[kernel]]\npattern = 'pear'", diff).status == 2);
}

}  // namespace smfit::test
