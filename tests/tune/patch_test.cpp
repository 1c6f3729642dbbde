// Rules written into sources. git applies the diffs, and what a launch becomes is spelt out here.
#include <fmt/format.h>

#include "support/random.hpp"
#include "support/text.hpp"
#include "tune/patch/edits.hpp"
#include "tune/patch/unified_diff.hpp"
#include "tune/shell.hpp"

namespace smfit::test {
namespace {

using tuning::Edit;
using tuning::Source;

TunedRule rule_of_four_times_the_block() {
  return {.kernels = {{.name = "k", .demangled = "k"}},
          .launch = LaunchRule{{{64}, {256}, {{{1, 4}, {}, {}}}}, {{{8}, {8}}}}};
}

std::string edited(std::string code, const Edit& edit) {
  return code.replace(edit.begin, edit.end - edit.begin, edit.text);
}

std::string with_rule(const std::string& code, int line,
                      const TunedRule& rule = rule_of_four_times_the_block()) {
  return edited(code, tuning::launch_edit(Source(code), line, rule, "", "Why"));
}

std::string with_bound(const std::string& code, int line, bool replaces_bound = false) {
  return edited(code, tuning::bound_edit(Source(code), line,
                                         {.kernels = rule_of_four_times_the_block().kernels,
                                          .lines = {"__launch_bounds__(64, 4)"},
                                          .replaces_bound = replaces_bound}));
}

}  // namespace

TEST_CASE("a launch gets its rule in the file's own indentation and line ends") {
  CHECK(with_rule("void f() {\r\n\tif (on) {\r\n\t\tk<<<n / 64, 64>>>(a); // go\r\n\t}\r\n}\r\n",
                  3) ==
        "void f() {\r\n\tif (on) {\r\n"
        "\t\t// Why\r\n"
        "\t\tdim3 tuned_grid = n / 64, tuned_block = 64;\r\n"
        "\t\tif (tuned_block.x == 64 && tuned_block.y == 1 && tuned_block.z == 1 &&\r\n"
        "\t\t    tuned_grid.x == 8 && tuned_grid.y == 1 && tuned_grid.z == 1) {\r\n"
        "\t\t\ttuned_grid = dim3((tuned_grid.x + 3) / 4);\r\n"
        "\t\t\ttuned_block = dim3(256);\r\n"
        "\t\t}\r\n"
        "\t\tk<<<tuned_grid, tuned_block>>>(a); // go\r\n\t}\r\n}\r\n");
}

TEST_CASE("a launch that is the whole body of a statement gets braces") {
  const auto [before, after] =
      GENERATE(table<std::string, std::string>({{"for (int i = 0; i < n; ++i)\n        ", ""},
                                                {"if (f(a) > 1) ", " else g();"},
                                                {"if (a) g(); else ", ""},
                                                {"do ", " while (--n);"},
                                                {"switch (n) { case 1: ", " break; }"}}));
  const std::string code = "void f() {\n    " + before + "k<<<g, b>>>(a);" + after + "\n}\n";
  CHECK_THAT(with_rule(code, before.starts_with("for") ? 3 : 2),
             has_text(std::string(text::trimmed(before)) + " {\n        // Why\n") &&
                 has_text("        k<<<tuned_grid, tuned_block>>>(a);\n    }" + after + "\n"));
  CHECK_THAT(with_rule("void f() {\n  CHECK(f());\n  k<<<g, b>>>(a);\nend:;\n}\n", 3),
             has_text("CHECK(f());\n  {\n    // Why"));
}

TEST_CASE("the settings of a launch are found however they are written") {
  const auto [launch, settings] = GENERATE(table<std::string, std::string>(
      {{"ns::k<T, 4><<<dim3(a, b), 64, 0, s>>>(x)", "dim3(a, b), tuned_block = 64;"},
       {"k<vec<int>> << <up<A, 2>(n), a < b ? a : b >> >(x)",
        "up<A, 2>(n), tuned_block = a < b ? a : b;"},
       {"k<<<n >> 6, size<T>>>>(x)", "n >> 6, tuned_block = size<T>;"},
       {"k<<<n < 9 ? 1 : 2, 64>>>(\"<<<)\", ')', R\"(\")\")", "n < 9 ? 1 : 2, tuned_block = 64;"},
       {"k /* <<<1, 1>>>() */\n <<<{1, 2}, // <<<\n 1'024>>>(x)",
        "{1, 2}, tuned_block = 1'024;"}}));
  INFO(launch);
  const std::string changed = with_rule("void f() {\n  " + launch + ";\n}\n", 2);
  CHECK_THAT(changed, has_text("{\n  // Why\n  dim3 tuned_grid = " + settings) &&
                          has_text("  }\n  " + launch.substr(0, launch.find('<'))));
  CHECK_THAT(with_rule("void f() {\n  DISPATCH(type, [&] {\n    k<<<g, b>>>(a);\n  });\n}\n", 2),
             has_text("    k<<<tuned_grid, tuned_block>>>(a);"));

  TunedRule rule = rule_of_four_times_the_block();
  rule.launch->reshaping.dynamic_shared = {0, 1024};
  CHECK_THAT(with_rule("void f() {\n  k<<<g, b>>>(a);\n}\n", 2, rule),
             has_text("tuned_shared_bytes = 0;") &&
                 has_text("<<<tuned_grid, tuned_block, tuned_shared_bytes>>>"));
}

TEST_CASE("a launch that cannot be changed by itself is refused") {
  const auto [line, message] = GENERATE(table<std::string, std::string>(
      {{"LAUNCH(k);", "inside a macro"},
       {"#define GO \\\n k<<<g, b>>>(a);", "inside a macro"},
       {"COPY(g) k<<<g, b>>>(a);", "follows a macro"},
       {"(*table[i])<<<g, b>>>(a);", "does not name its kernel"},
       {"chosen<<<g, b>>>(a);", "does not name its kernel"},
       {"k<<<g, threads<float, 64>, 0>>>(a);", "not clear"},
       {"k<<<SHAPE(n), 0, s>>>(a);", "not clear"},
       {"CHECK(k<<<g, b>>>(a));", "longer expression"},
       {"on ? f() : k<<<g, b>>>(a);", "longer expression"},
       {"return k<<<g, b>>>(a);", "longer expression"},
       {"k<<<g, b>>>(a), next();", "longer expression"},
       {"k<<<g, b>>>(a); j<<<g, b>>>(a);", "several launches"},
       {"k<<<g,\n#if A\n 1\n#else\n 2\n#endif\n>>>(a);", "preprocessor"}}));
  CHECK_THROWS_WITH(with_rule("void f() {\n" + line + "\n}\n", 2), has_text(message));
}

TEST_CASE("a line that could launch an instance which was not checked is left alone") {
  TunedRule rule = rule_of_four_times_the_block();
  rule.unchecked_instances = 1;
  const std::string body = "{\n  if (a) {}\n  k<T><<<g, b>>>(a);\n}";
  CHECK_THROWS_WITH(with_rule("template <class T> void f() " + body, 3, rule),
                    has_text("instances"));
  CHECK_THROWS_WITH(with_rule("void f() { EACH([&] " + body + "); }", 3, rule),
                    has_text("instances"));
  CHECK_THAT(with_rule("template <class T> void g() {} void f() " + body, 3, rule),
             has_text("k<T><<<tuned_grid"));
}

TEST_CASE("a bound goes on the definition of the kernel, in place of an old one") {
  CHECK(with_bound("__global__ void k(int);\n__global__ void k(float) {}\n"
                   "template <class T>\n__global__ void\nk(T* a) {\n}\n",
                   5) ==
        "__global__ void k(int);\n__global__ void k(float) {}\n"
        "template <class T>\n__global__ void\n__launch_bounds__(64, 4) k(T* a) {\n}\n");
  CHECK(with_bound("__launch_bounds__(N * (1 + 1)) __global__ void k() {}", 1) ==
        "__launch_bounds__(64, 4) __global__ void k() {}");
  CHECK(with_bound("__global__ void ns::k() {}", 1) ==
        "__global__ void __launch_bounds__(64, 4) ns::k() {}");
  CHECK_THROWS_WITH(with_bound("KERNEL k() {}", 1), has_text("macro"));
  CHECK_THROWS_WITH(with_bound("__global__ void BOUND(9) k() {}", 1, true), has_text("limit"));
  CHECK_THROWS_WITH(with_bound("__global__ void __launch_bounds__(9, 1, 2) k() {}", 1),
                    has_text("limit"));
  CHECK_THROWS_WITH(
      with_bound("#if A\n__global__ void k(int)\n#else\n__global__ void k(long)\n#endif\n{}", 6),
      has_text("preprocessor"));
}

TEST_CASE("git applies a diff to give just what its edits make") {
  const Shell shell;
  Random random(1);
  std::string diff;
  std::map<std::string, std::string> expected;
  for (int file = 0; file < 200; ++file) {
    const std::string end = random.one_in(4) ? "\r\n" : "\n";
    std::string content;
    std::vector<Edit> edits;
    for (int line = random.between(1, 30); line > 0; --line) {
      for (int word = 0; word < 2; ++word) {
        if (random.one_in(10) || (edits.empty() && line == 1)) {
          edits.push_back({content.size(), content.size() + (random.one_in(2) ? 0 : 2),
                           random.one_in(2) ? "new" : fmt::format("more{0}lines{0} ", end)});
        }
        content += fmt::format("w{} ", random.between(0, 2));
      }
      content += line > 1 || !random.one_in(4) ? end : "";
    }
    const std::string name = fmt::format("{} {}.cu", file, file % 2 == 0 ? "a" : "é");
    shell.folder.write(name, content);
    diff += tuning::unified_diff(name, content, edits);
    std::for_each(edits.rbegin(), edits.rend(),
                  [&](const Edit& edit) { content = edited(content, edit); });
    expected[name] = content;
  }
  shell.folder.write("all.patch", diff);
  const Outcome outcome = shell.run("git apply --whitespace=nowarn all.patch");
  REQUIRE(outcome.err.empty());
  for (const auto& [name, content] : expected) {
    CHECK(shell.text(name) == content);
  }
}

}  // namespace smfit::test
