// Expected values are read off fixtures/sources, or are what the compiler printed for them.
#include <filesystem>

#include "fixtures.hpp"
#include "kernels/names.hpp"

namespace smfit::test {

TEST_CASE("a binary agrees with the log of the compiler that made it") {
  using Pair = std::pair<std::string, std::string>;
  const auto [binary, log] = GENERATE(
      Pair{"orchard.cubin", "orchard.log"}, Pair{"grown.cubin", "grown.log"},
      Pair{"orchard.o", "orchard.log"}, Pair{"orchard-program", "orchard.log"},
      Pair{"cuda-12.4.cubin", "cuda-12.4.log"}, Pair{"orchard.lz4.fatbin", "orchard.lz4.log"},
      Pair{"orchard.zstd.fatbin", "orchard.zstd.log"}, Pair{"liblinked.so", "liblinked.log"});
  const std::vector<CompiledKernel> kernels = inspect_path(built(binary)).kernels;
  const std::vector<CompiledKernel> printed = inspect_path(built(log)).kernels;
  INFO(binary);
  REQUIRE(kernels.size() == printed.size());
  REQUIRE(kernels.size() >= 2);
  for (const CompiledKernel& expected : printed) {
    INFO(expected.name);
    const auto kernel = std::ranges::find_if(kernels, [&](const CompiledKernel& one) {
      return one.name == expected.name && one.target == expected.target;
    });
    REQUIRE(kernel != kernels.end());
    CHECK(kernel->registers_per_thread == expected.registers_per_thread);
    CHECK(kernel->static_shared_bytes == expected.static_shared_bytes);
    CHECK(kernel->stack_bytes == expected.stack_bytes);
    CHECK(kernel->stack_unknown == expected.stack_unknown);
    CHECK((!expected.barriers || kernel->barriers == expected.barriers));
    CHECK((!kernel->spills || kernel->spills == expected.spills));
  }
}

TEST_CASE("a cubin gives what its source declares") {
  const Inspected orchard = inspect_path(built("orchard.cubin"));
  const CompiledKernel& tiled = orchard.named("tiled");
  CHECK(tiled.demangled == "void orchard::tiled<float>(float*)");
  CHECK(tiled.static_shared_bytes == 4000);  // its section has 5,024
  CHECK(tiled.max_threads_per_block == 128);
  CHECK(tiled.barriers == 1);
  CHECK(orchard.named("plain").static_shared_bytes == 0);
  CHECK_FALSE(orchard.named("plain").max_threads_per_block);
  CHECK(orchard.named("indexed").barriers == 3);
  CHECK(orchard.named("indexed").stack_bytes == 64);

  const Inspected attributes = inspect_path(built("attributes.cubin"));
  CHECK(attributes.targets() == "sm_100a");
  CHECK(attributes.named("clustered").required_cluster == Dim3{2, 2, 1});
  CHECK(attributes.named("cluster_bounded").max_cluster_blocks == 4);
  CHECK(attributes.named("fixed_block").required_block == Dim3{32, 4, 1});
  CHECK(attributes.named("tensor_memory").tensor_memory);
  CHECK(attributes.named("tensor_memory").static_shared_bytes == 4);
  CHECK_FALSE(attributes.named("clustered").tensor_memory);
}

TEST_CASE("CUDA 12's layout keeps barriers and the suffix elsewhere") {
  const Inspected old = inspect_path(built("cuda-12.4.cubin"));
  CHECK(old.targets() == "sm_90a");
  CHECK(old.named("indexed").barriers == 3);
  CHECK(old.named("plain").barriers == 0);
}

TEST_CASE("a stack frame is not taken for a spill") {
  const Inspected grown = inspect_path(built("grown.cubin"));
  CHECK(grown.named("crowded").spills == true);
  CHECK(grown.named("indexed").spills == false);
  const Inspected unmarked = inspect_path(built("cuda-12.4.cubin"));
  CHECK_FALSE(unmarked.named("crowded").spills.has_value());
  CHECK(unmarked.named("plain").spills == false);
}

TEST_CASE("-G is a debug build, and -lineinfo is not") {
  CHECK(inspect_path(built("debug.fatbin")).named("plain").debug);
  CHECK(inspect_path(built("debug.fatbin")).kernels.size() == 5);  // not the device function
  CHECK_FALSE(inspect_path(built("lineinfo.fatbin")).named("plain").debug);
}

TEST_CASE("figures are provisional until the device link") {
  const KernelFilter staged{{"staged"}, {parse_code_target("sm_90")}, {}};
  const CompiledKernel before = inspect_path(built("caller.o"), staged).kernels.at(0);
  CHECK(before.provisional);
  CHECK(before.static_shared_bytes == 400);

  const std::vector<CompiledKernel> after = inspect_path(built("liblinked.so"), staged).kernels;
  REQUIRE(after.size() == 1);  // the library also holds the unlinked copy
  CHECK_FALSE(after[0].provisional);
  CHECK(after[0].static_shared_bytes == 2400);
  CHECK(after[0].barriers == 4);

  const CompiledKernel recursive = inspect_path(built("liblinked.so")).named("recursive");
  CHECK(recursive.demangled == "recursive(int*)");
  CHECK(recursive.stack_unknown);
  CHECK_FALSE(recursive.stack_bytes);
}

TEST_CASE("an archive's kernels carry their member") {
  const Inspected archive = inspect_path(built("liborchard.a"));
  CHECK(archive.kernels.size() == 10);
  CHECK(archive.named("stump").member == "orchard.o");
  CHECK(archive.named("sapling").member == "grown_with_a_long_name.o");
}

TEST_CASE("containers and bare zstd frames are found in ordinary data") {
  const Inspected embedded = inspect_path(built("embedded.o"));
  CHECK(embedded.kernels.size() == 5 + 5 + 4);
  CHECK(embedded.named("fixed_block").target == parse_code_target("sm_100a"));

  const Json usual = json_of({"inspect", built("embedded.o")});
  CHECK(usual.at("kernels").size() == 5 + 5);
  CHECK(has_code(usual.at("warnings"), "skipped_frames"));
  CHECK(json_of({"inspect", built("embedded.o"), "--deep"}).at("kernels").size() == 5 + 5 + 4);
}

TEST_CASE("extended section numbering is read") {
  const std::string cubin = read_text(built("orchard.cubin"));
  const inspect::Bytes header(cubin, "");
  const std::string extended =
      patched(patched(cubin, 60, 2, 0), header.read<std::uint64_t>(40) + 32, 8,
              header.read<std::uint16_t>(60));
  CHECK(inspect_bytes(extended).kernels == inspect_bytes(cubin).kernels);
}

TEST_CASE("a GPU gets the code that it would load") {
  const auto loaded_by = [](int major, int minor) {
    return inspect_path(built("orchard.zstd.fatbin"), {{}, {}, {{major, minor}}});
  };
  CHECK(inspect_path(built("orchard.zstd.fatbin")).targets() == "sm_80 sm_86 sm_90 sm_90a sm_100f");
  CHECK(loaded_by(8, 0).targets() == "sm_80");
  CHECK(loaded_by(8, 9).targets() == "sm_86");
  CHECK(loaded_by(9, 0).targets() == "sm_90a");
  CHECK(loaded_by(10, 3).targets() == "sm_100f");
  CHECK(loaded_by(9, 0).warnings.empty());

  CHECK(loaded_by(7, 5).kernels.empty());
  CHECK(loaded_by(7, 5).warnings.at(0).code == InputWarningCode::no_code_for_gpu);
  for (const auto& [major, minor] :
       {std::pair(10, 1), std::pair(11, 0), std::pair(12, 0)}) {  // left with the PTX
    CHECK(loaded_by(major, minor).kernels.empty());
    CHECK(loaded_by(major, minor).warnings.at(0).code == InputWarningCode::no_machine_code);
  }
  CHECK(inspect_path(built("attributes.cubin"), {{}, {}, {{10, 3}}}).kernels.empty());
  CHECK(inspect_path(built("orchard.zstd.log"), {{}, {}, {{8, 9}}}).targets() == "sm_86");
}

TEST_CASE("a target without a suffix selects those with one") {
  const auto selected = [](const char* target) {
    return inspect_path(built("orchard.zstd.fatbin"), {{}, {parse_code_target(target)}, {}});
  };
  CHECK(selected("sm_90").targets() == "sm_90 sm_90a");
  CHECK(selected("90a").targets() == "sm_90a");
  CHECK(parse_code_target("sm_100f ").suffix == TargetSuffix::family);
  CHECK(selected("10.0").targets() == "sm_100f");
  CHECK(selected("sm_75").warnings.at(0).code == InputWarningCode::nothing_selected);
  CHECK_THROWS_WITH(parse_code_target("hopper"), has_text("'hopper' is not an architecture"));
}

TEST_CASE("a pattern is part of a name, or a shell pattern for a whole one") {
  const auto count = [](const char* pattern) {
    return inspect_path(built("orchard.cubin"), {{pattern}, {}, {}}).kernels.size();
  };
  CHECK(count("orchard::") == 2);
  CHECK(count("_ZN7orchard5") == 1);
  CHECK(count("(float*)") == 1);
  CHECK(count("til*") == 1);
  CHECK(count("orchard::*<float>") == 1);
  CHECK(count("iled*") == 0);
  CHECK(count("*") == 5);
}

TEST_CASE("only mangled names are demangled") {
  CHECK(inspect::demangle("f") == "f");
  CHECK(inspect::demangle("_Z1fPi") == "f(int*)");
  CHECK(inspect::demangle("_Zbroken") == "_Zbroken");
  CHECK(inspect::demangle("__nv_static_99_short") == "__nv_static_99_short");
  CHECK(inspect::function_name("void (anonymous namespace)::k<a<b>, (c)1>(void (*)(int))") ==
        "(anonymous namespace)::k");
}

TEST_CASE("PTX and LTO-IR are pointed out") {
  for (const auto& [name, form] :
       {std::pair("ptx-only.fatbin", "PTX"), std::pair("lto-only.fatbin", "LTO-IR")}) {
    const Inspected result = inspect_path(built(name));
    CHECK(result.kernels.empty());
    CHECK(result.warnings.at(0).code == InputWarningCode::no_machine_code);
    CHECK_THAT(result.warnings.at(0).message, has_text(form));
  }
  CHECK(inspect_bytes(".version 8.0\n.target sm_80\n").warnings.at(0).code ==
        InputWarningCode::no_machine_code);
  const std::string new_kind = patched(read_text(built("ptx-only.fatbin")), 16, 2, 0x40);
  CHECK_THAT(inspect_bytes(new_kind).warnings.at(0).message, has_text("smfit does not know"));
  CHECK(inspect_path(built("no-kernels.cubin")).warnings.empty());
}

TEST_CASE("many modules come in input order") {
  const std::string pair =
      read_text(built("orchard.lz4.fatbin")) + read_text(built("orchard.zstd.fatbin"));
  const std::vector<CompiledKernel> once = inspect_bytes(pair).kernels;
  std::string many;
  std::vector<CompiledKernel> expected;
  for (int i = 0; i < 30; ++i) {
    many += pair;
    expected.insert(expected.end(), once.begin(), once.end());
  }
  CHECK((inspect_bytes(many).kernels == expected));
}

TEST_CASE("a directory gives its inputs once, and passes over the rest") {
  const TemporaryDirectory directory;
  std::filesystem::create_directories(directory.path("a/b"));
  const std::string library =
      directory.write("a/b/liborchard.so.1", read_text(built("orchard-program")));
  std::filesystem::create_symlink(library, directory.path("a/b/liborchard.so"));
  std::filesystem::create_directory_symlink(directory.path(), directory.path("a/loop"));
  directory.write("a/main.o", read_text(built("host-only.o")));
  directory.write("a/notes.txt", "Used 32 registers, I think\n");
  directory.write("a/empty", "");
  directory.write("a/settings.json", "{\"broken");
  directory.write("build.log", ptxas_entry("logged", 40));
  const Inspected result = inspect_path(directory.path());
  CHECK(result.kernels.size() == 6);
  CHECK(result.kernels.back().name == "logged");
  CHECK(result.warnings.empty());
}

}  // namespace smfit::test
