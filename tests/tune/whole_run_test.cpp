// What `tune` hands over has passed a whole run, and its other runs leave no trace. The stand-in
// runtime takes 400 us at the program's block of 32, and 100 us at 256.
#include "tune/shell.hpp"

namespace smfit::test {
namespace {

std::string first_note_of(const nlohmann::json& answer, const std::string& kernel) {
  for (const nlohmann::json& one : answer.at("kernels")) {
    if (one.at("kernel") == kernel) {
      return one.at("notes").at(0).at("message");
    }
  }
  return "";
}

/// A script that takes `step` before the program from its nth run on. It counts through a
/// descriptor, as smfit would put a file back.
std::string from_run(int nth, const std::string& step) {
  return "sh -c 'echo >&9; test $(wc -c </dev/fd/9) -lt " + std::to_string(nth) + " || { " + step +
         "; }; ./app add' 9>runs";
}

}  // namespace

TEST_CASE("a rule keeps the grid's other axes, and names its site") {
  const Shell shell;
  const nlohmann::json rule =
      shell.json_from("smfit tune --json -- ./app batches").at("rules").at(0);
  CHECK(rule.at("count") == 2);
  CHECK(rule.at("lines").at(4) == "  tuned_grid = dim3((tuned_grid.x + 7) / 8, tuned_grid.y);");
  CHECK(
      rule.at("launch").at("ranges") ==
      nlohmann::json::parse(R"([{"least": [2048, 1, 1], "most": [32768, 4, 1], "proved": true}])"));
  const nlohmann::json site = rule.at("sites").at(0);
  CHECK_THAT(shell.run("sed -n " + site.at("line").dump() + "p " + site.at("file").dump()).out,
             has_text("add_rows<<<"));
}

TEST_CASE("a grid that is too long is cut only if no other argument could need it") {
  const auto best_grid = [](const std::string& step) {
    return Shell()
        .json_from("smfit tune --json -- ./app " + step)
        .at("kernels")
        .at(0)
        .at("best")
        .at("grid")
        .at(0);
  };
  CHECK(best_grid("long-grid") == 4096 * 32 / 256);
  CHECK(best_grid("long-grid-fixed-size") == 4096 / 256);
}

TEST_CASE("kernels that share a site get one rule that suits them all, or none") {
  const Shell shell;
  const nlohmann::json rules =
      shell.json_from("smfit tune --json -- ./app add shared-deceitful").at("rules");
  REQUIRE(rules.size() == 1);
  CHECK(rules[0].at("kernels").size() == 2);
  CHECK(rules[0].at("sites").size() == 1);
  CHECK(rules[0].at("launch").at("block")[0] != 256);  // the best for one, and wrong for the other

  // The other kernel counts even where it was not asked about, and with no debug information.
  for (const std::string line :
       {"smfit tune --json -- ./app", "smfit tune --json --kernel add_one -- ./app",
        "strip -o bare app; smfit tune --json -- ./bare"}) {
    INFO(line);
    CHECK(shell.json_from(line + " add shared-by-block").at("rules").empty());
    CHECK(shell.json_from(line + " add by-block").at("rules").size() == 1);
  }
}

TEST_CASE("every launch that a rule changes is checked, or else proved") {
  const Shell shell;
  const nlohmann::json checked =
      shell.json_from("smfit tune --json -- ./app odd-chunks").at("rules").at(0);
  CHECK(checked.at("count") == 12);
  CHECK(checked.at("launch").at("ranges").at(0).at("proved") == false);
  // More threads would do work in the last launch that the program leaves undone.
  for (const nlohmann::json& rule :
       nlohmann::json(shell.json_from("smfit tune --json -- ./app long-last-chunk").at("rules"))) {
    CHECK(1056 % rule.at("launch").at("block")[0].get<int>() == 0);
  }
  CHECK(shell.json_from("smfit tune --json -- ./app many-chunks").at("rules").at(0).at("count") ==
        2100);
  const nlohmann::json too_many = shell.json_from("smfit tune --json -- ./app many-odd-chunks");
  CHECK(too_many.at("rules").empty());
  CHECK_THAT(first_note_of(too_many, "add_one"), has_text("more sets of arguments"));
}

TEST_CASE("a rule that changes a whole run's results is dropped, and the others stay") {
  const Shell shell;
  const nlohmann::json answer = shell.json_from("smfit tune --json -- ./app turncoat add");
  REQUIRE(answer.at("rules").size() == 1);
  CHECK(answer.at("rules")[0].at("kernels") == nlohmann::json{"add_one"});
  CHECK(answer.at("saved_us").get<double>() == Approx(300));
  CHECK_THAT(first_note_of(answer, "turncoat"), has_text("changed the results of a whole run"));
  CHECK(shell.text("sums.txt") == std::to_string(40 * 8192 + (1 << 20)) + "\n");

  const nlohmann::json varying = shell.json_from("smfit tune --json -- ./app add time");
  CHECK(varying.at("rules").size() == 1);
  CHECK(has_code(varying.at("notes"), "outputs_not_compared"));
  CHECK(shell.json_from("smfit tune --json -- ./app turncoat time").at("rules").empty());
}

TEST_CASE("--verify replaces the comparison of whole runs") {
  const Shell shell;
  const auto tuned = [&](const std::string& command) {
    return shell.json_from("smfit tune --json --verify '" + command + "' -- ./app turncoat");
  };
  CHECK(tuned("grep -q sum $SMFIT_OUTPUT").at("rules").size() == 1);
  const nlohmann::json rejected = tuned("tail -1 sums.txt | grep -qx 327680");
  CHECK(rejected.at("rules").empty());
  CHECK_THAT(first_note_of(rejected, "turncoat"),
             has_text("--verify command exited with status 1"));
  CHECK(shell
            .json_from("smfit tune --json --verify 'grep -q sum $SMFIT_OUTPUT' -- sh -c './app "
                       "add; echo >/dev/stderr'")
            .at("rules")
            .size() == 1);
  CHECK_THAT(tuned("false").at("notes").at(0).at("message").get<std::string>(),
             has_text("even with nothing changed"));
}

TEST_CASE("the time is that of the whole run") {
  const Shell shell;
  const nlohmann::json overlapped = shell.json_from("smfit tune --json -- ./app streams");
  CHECK(overlapped.at("gpu_time_us").get<double>() == Approx(400));  // eight at once
  CHECK(overlapped.at("rules").empty());                             // they would take turns
  CHECK(overlapped.at("after_us").is_null());
  CHECK_THAT(first_note_of(overlapped, "add_one"), has_text("not in a whole run"));

  const nlohmann::json quiet = shell.json_from("smfit tune --json -- ./app streams offset");
  CHECK(has_code(quiet.at("notes"), "streams_overlap"));
  CHECK(quiet.at("before_us").get<double>() == Approx(800));
  CHECK(quiet.at("after_us").get<double>() == Approx(500));

  const nlohmann::json graph = shell.json_from("smfit tune --json -- ./app add graph");
  CHECK(graph.at("before_us").get<double>() == Approx(1400));
  CHECK(graph.at("after_us").get<double>() == Approx(1100));

  const nlohmann::json lucky = shell.json_from("smfit tune --json -- ./app add lucky");
  CHECK(lucky.at("before_us").get<double>() == Approx(1e8).epsilon(0.1));
  CHECK(lucky.at("saved_us").get<double>() == Approx(300));  // and nothing of the other work

  const nlohmann::json unseen = shell.json_from("smfit tune --json -- ./app fickle unseen");
  CHECK(unseen.at("gpu_time_us").get<double>() == Approx(1e8).epsilon(0.1));
  CHECK(has_code(unseen.at("notes"), "unseen_work"));
}

TEST_CASE("it takes four runs, each with the same input and from the same files") {
  const Shell shell;
  shell.folder.write("job", R"(echo >&9
n=$(cat count); echo $((n + 1)) >next; mv next count
mkdir made made/part && ./app read-input >made/part/out && mv made/part made/whole || exit 5
echo "$n" >>log; rm old; ln -s log link; cp app "log.$$")");
  const nlohmann::json answer = shell.json_from(
      "mkdir tmp; echo 7 >count; echo first >log; : >old; echo 3 | TMPDIR=tmp smfit tune --json -- "
      "sh job 9>runs");
  CHECK(answer.at("rules").at(0).at("count") == 3);
  CHECK(shell.text("runs").size() == 4);
  CHECK(shell.run("cat count log link made/whole/out sums.txt | xargs").out ==
        "8 first 7 first 7 sum 3145728 3145728\n");
  CHECK(shell.run("ls -A . made tmp | sed 's/[0-9]*$//' | xargs").out ==
        ".: app count err job link log log. made out runs script sums.txt tmp made: whole tmp:\n");
  CHECK(shell.json_from("yes 2 | smfit tune --json -- ./app read-input")
            .at("rules")
            .at(0)
            .at("count") == 2);
}

TEST_CASE("links, pipes and renamed folders end as after one plain run") {
  const std::string job = GENERATE("ln -f data cur; ./app add; rm cur", "mv linked cur; ./app add",
                                   "ln data other; echo x >>other; ./app add",
                                   "mv out old; mv new out; cat out/f >>cur; ./app add",
                                   "mkdir d && mkfifo d/p && chmod 555 d && ./app add",
                                   "sed -i s/D/DD/ data; chmod 444 data; ./app add");
  const auto state_after = [&](const std::string& runner) {
    const Shell shell;
    const Outcome outcome = shell.run(
        "mkdir w; cd w; ln -s ../app; echo DATA >data; echo OLD >cur; echo KEPT >linked; ln linked "
        "backup; "
        "mkdir out new; echo 1 >out/f; echo 2 >new/f; " +
        runner + "sh -c '" + job +
        "' >&2; find . -printf '%p %y %m\\n' | sort; grep -rD skip '' . | sort; chmod -R u+w .");
    CHECK_THAT(outcome.err, has_text(runner.empty() ? "sum" : "1 change saves"));
    return outcome.out;
  };
  INFO(job);
  CHECK(state_after("smfit tune -- ") == state_after(""));
}

TEST_CASE("a later run that fails gives no winner, and one that is interrupted leaves no trace") {
  const Shell shell;
  for (const int nth : {2, 3, 4}) {
    const nlohmann::json answer =
        shell.json_from("rm -f sums.txt; smfit tune --json -- " + from_run(nth, "exit 9"));
    INFO(nth << answer.at("notes"));
    CHECK(answer.at("rules").empty());
    CHECK_THAT(answer.at("notes").at(0).at("message").get<std::string>(), has_text("status 9"));
    CHECK(shell.text("sums.txt") == "1048576\n");
  }
  const nlohmann::json cut = shell.json_from(
      "rm sums.txt; smfit tune --json -- " + from_run(3, ": >sums.txt; kill $PPID; exec sleep 60"),
      128 + SIGTERM);
  CHECK(cut.at("rules").empty());
  CHECK(has_code(cut.at("notes"), "interrupted"));
  CHECK(shell.text("sums.txt") == "1048576\n");
}

TEST_CASE("no process is left") {
  const Shell shell;
  const std::string are_left =
      "; for p in $(cat pids); do kill -0 $p && exit 1; done; test -s pids";
  CHECK(shell
            .run("smfit tune --try V=1,2 --build 'setsid sh -c \"echo \\$\\$ >>pids; kill $PPID; "
                 "exec sleep 60\" & wait' -- ./app add" +
                 are_left)
            .status == 0);
  CHECK(shell
            .run("smfit tune -- sh -c 'echo >&8; test $(wc -c </dev/fd/8) = 2 && { setsid sleep 60 "
                 "& echo $! >&9; }; ./app add; sleep 0.2' 8>runs 9>pids" +
                 are_left)
            .status == 0);
}

}  // namespace smfit::test
