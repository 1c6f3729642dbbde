if(NOT SMFIT_WITH_INSPECT)
  smfit_skip_tests("needs smfit::inspect")
  return()
endif()
target_sources(smfit_tests PRIVATE fuzz/targets.cpp)

# Both need cuobjdump and NVIDIA's libraries, so they run only when their target is named.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  foreach(script compare_cuobjdump benchmark_cuobjdump)
    add_custom_target(${script} USES_TERMINAL
                      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py
                              --smfit $<TARGET_FILE:smfit>)
  endforeach()
endif()

# fuzz/run.sh sets the compiler and flags that these need.
option(SMFIT_BUILD_FUZZERS "Build the libFuzzer targets of smfit::inspect" OFF)
if(SMFIT_BUILD_FUZZERS)
  add_library(fuzz_targets OBJECT fuzz/targets.cpp)
  target_link_libraries(fuzz_targets PUBLIC smfit_commands smfit_nlohmann_json)
  smfit_configure_target(fuzz_targets)
  smfit_use_internals(fuzz_targets)
  foreach(parser binary cubin log json budget ptx report recording)
    add_executable(fuzz_${parser} fuzz/entry.cpp)
    target_compile_definitions(fuzz_${parser} PRIVATE SMFIT_FUZZ_TARGET=${parser})
    target_link_libraries(fuzz_${parser} PRIVATE fuzz_targets -fsanitize=fuzzer)
  endforeach()
endif()
