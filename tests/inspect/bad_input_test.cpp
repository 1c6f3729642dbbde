#include <filesystem>
#include <random>

#include <fmt/format.h>

#include "fixtures.hpp"
#include "fuzz/targets.hpp"

namespace smfit::test {
namespace {

/// Offsets in a fat binary of its first entry's fields.
constexpr std::size_t first_entry = 16;
constexpr std::size_t first_unpacked_size = first_entry + 56;

std::string archive_of(const std::string& name, const std::string& content) {
  return fmt::format("!<arch>\n{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name + "/", 0, 0, 0, 644,
                     content.size(), content, content.size() % 2 == 0 ? "" : "\n");
}

}  // namespace

TEST_CASE("a truncated binary is refused wherever it was cut") {
  const std::string name = GENERATE("orchard.cubin", "cuda-12.4.cubin", "orchard.zstd.fatbin",
                                    "orchard.o", "orchard-program", "liborchard.a");
  const std::string whole = read_text(built(name));
  for (std::size_t size = whole.size() - 1; size > 97; size -= 97) {
    INFO(name << " cut to " << size);
    CHECK_THROWS_WITH(inspect_bytes(whole.substr(0, size)),
                      has_text("<stdin>: ") && has_text("truncated"));
  }
}

TEST_CASE("an archive cut between two members is refused") {
  const std::string archive = read_text(built("liborchard.a"));
  CHECK_THROWS_WITH(inspect_bytes(archive.substr(0, archive.find("main.o/"))),
                    has_text("archive's index"));
}

TEST_CASE("damage within a binary is named") {
  const std::string zstd = read_text(built("orchard.zstd.fatbin"));
  const std::string lz4 = read_text(built("orchard.lz4.fatbin"));
  const auto refusal_of = [](const std::string& data, const std::string& cause) {
    CHECK_THROWS_WITH(inspect_bytes(data), has_text(cause));
  };
  refusal_of(patched(zstd, zstd.find("\x28\xB5\x2F\xFD"), 1, 0),
             "the sm_80 cubin: damaged: its zstd");
  refusal_of(patched(lz4, first_unpacked_size, 8, 100), "its LZ4 data");
  refusal_of(patched(zstd, first_entry, 2, 0x33), "code of kind 51");
  refusal_of(patched(zstd, first_entry + 4, 4, 0), "an entry's header");
  refusal_of(patched(zstd, first_entry + 8, 8, UINT64_MAX), "an entry's code");
  refusal_of(patched(zstd, first_entry + 28, 4, 75), "it holds sm_80");
  refusal_of(zstd + "junk after the container", "no fat binary starts");

  const std::string object = read_text(built("orchard.o"));
  refusal_of(patched(object, section_of(object, ".nv_fatbin").sh_offset, 4, 0),
             "section .nv_fatbin: damaged");
  refusal_of(archive_of("k.o", patched(object, 0, 4, 0)), "member k.o: damaged");

  std::string cubin = read_text(built("orchard.cubin"));
  refusal_of(patched(cubin, 8, 1, 9), "layout version 9");
  refusal_of(patched(cubin, section_of(cubin, ".nv.info").sh_offset, 1, 0x77), "unknown format");
  const inspect::ElfSection symbols = section_of(cubin, ".symtab");
  refusal_of(cubin.replace(symbols.sh_offset, symbols.sh_size, symbols.sh_size, '\0'),
             "a kernel with no symbol");
}

TEST_CASE("input past a limit is refused") {
  const std::string huge = patched(read_text(built("orchard.zstd.fatbin")), first_unpacked_size, 8,
                                   std::uint64_t{1} << 40);
  CHECK_THROWS_WITH(inspect_bytes(huge), has_text("above the limit of 1024 MiB"));
  std::string many;
  for (int i = 0; i < 65; ++i) {
    many += huge;
  }
  CHECK_THROWS_WITH(inspect_bytes(many), has_text("more than the limit of 65536 MiB"));

  std::string nested = read_text(built("orchard.cubin"));
  for (int depth = 0; depth < 4; ++depth) {
    nested = archive_of("in", nested);
  }
  CHECK(inspect_bytes(nested).named("plain").member == "in/in/in/in");
  CHECK_THROWS_WITH(inspect_bytes(archive_of("in", nested)),
                    has_text("nested deeper than the limit of 4"));

  CHECK_THROWS_WITH(inspect_bytes("{\"a\":" + std::string(100000, '[')), has_text("limit of 32"));
  CHECK_THROWS_WITH(inspect_bytes(ptxas_entry(std::string(70000, 'k'), 8)),
                    has_text("limit of 65536"));

  const TemporaryDirectory directory;
  std::filesystem::path deep = directory.path();
  for (int depth = 0; depth < 64; ++depth) {
    deep /= "d";
  }
  std::filesystem::create_directories(deep);
  CHECK_THROWS_WITH(inspect_path(directory.path()), has_text("limit of 64"));
}

TEST_CASE("a foreign file named outright gets status 2, its name and the cause") {
  const TemporaryDirectory directory;
  using Case = std::pair<std::string, std::string>;
  for (const auto& [path, cause] :
       {Case{built("host-only.o"), "no CUDA device code"},
        Case{fixture("sources/embedded.s"), "neither a CUDA binary"},
        Case{directory.write("empty.log", ""), "it is empty"},
        Case{directory.write("other.json", "{\"a\": 1}"), "neither Triton's metadata"},
        Case{directory.write("cut.json", "{\"schema_version\": 1, \"kernels\": [{"),
             "not valid JSON"},
        Case{directory.write("next.json", "{\"schema_version\": 2, \"kernels\": []}"),
             "schema_version 2"},
        Case{directory.write("row.json",
                             "{\"schema_version\": 1, \"kernels\": [{\"registers\": -1}]}"),
             "kernel 1: \"registers\" must be"},
        Case{directory.write("thin.a", "!<thin>\n"), "thin archive"},
        Case{directory.path("absent"), "cannot read"},
        Case{fixture("sources"), "the directory has no"}}) {
    const Outcome outcome = run_smfit({"inspect", path, "--json"});
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK_THAT(outcome.err, has_text(path) && has_text(cause));
  }
}

TEST_CASE("a damaged binary in a directory is not passed over") {
  const TemporaryDirectory directory;
  directory.write("good.cubin", read_text(built("orchard.cubin")));
  const std::string bad = directory.write("bad.cubin", GENERATE("",
                                                                "\x7f"
                                                                "ELF"));
  CHECK_THROWS_WITH(inspect_path(directory.path()), has_text(bad) && has_text("damaged"));
}

TEST_CASE("control characters in names reach neither the terminal nor JSON") {
  const TemporaryDirectory directory;
  const std::string path = directory.write(
      "k\x1b[2J.cubin", replaced(read_text(built("grown.cubin")), "crowded", "c\x1b[2J\xff\r"));
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"inspect", path, built("orchard.o")},
                                             {"inspect", path, "--json"},
                                             {"diff", built("orchard.cubin"), path},
                                             {"diff", built("orchard.cubin"), path, "--markdown"},
                                             {"query", "--gpu", "h100", "--from", path}}) {
    const Outcome outcome = run_smfit(arguments);
    CHECK_THAT(outcome.out + outcome.err, has_text("[2J") && !has_text("\x1b") && !has_text("\r"));
  }
  CHECK(json_of({"inspect", path}).at("kernels").size() == 5);
}

TEST_CASE("randomly damaged input is read or refused") {
  using Seed = std::pair<std::string, void (*)(std::string_view)>;
  const std::string saved = run_smfit({"inspect", built("attributes.cubin"), "--json"}).out;
  std::mt19937 random(5);
  for (const auto& [seed, target] :
       {Seed{read_text(built("grown.cubin")), fuzz::cubin},
        Seed{read_text(built("liborchard.a")), fuzz::binary},
        Seed{read_text(built("embedded.o")), fuzz::binary},
        Seed{read_text(built("liblinked.log")), fuzz::log}, Seed{saved, fuzz::json},
        Seed{read_text(fixture("recording.json")), fuzz::recording},
        Seed{read_text(fixture("budget.toml")), fuzz::budget},
        Seed{read_text(built("transpose.ptx")), fuzz::ptx},
        Seed{read_text(built("tile_sums.ptx")), fuzz::ptx},
        Seed{read_text(fixture("reports/ncu-text-headless-230k.txt")), fuzz::report},
        Seed{read_text(fixture("reports/nsys-gpu-trace.txt")), fuzz::report},
        Seed{read_text(fixture("reports/devicequery-two-gpus.txt")), fuzz::report},
        Seed{read_text(fixture("reports/torch-trace-h800.json")), fuzz::report}}) {
    for (int round = 0; round < 100; ++round) {
      const std::size_t width = 1 + random() % 4;
      const std::size_t offset = random() % (seed.size() - width);
      CHECK_NOTHROW(target(patched(seed, offset, width, random())));
    }
  }
}

}  // namespace smfit::test
