# Every AREA/NAME_test.cpp is part of one program, and is the CTest test AREA/NAME. Its cases tagged
# [gpu] are AREA/NAME_gpu. An area has a CMakeLists.txt only if it needs more than that.
file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)

file(CONFIGURE OUTPUT catch_runner.cpp CONTENT [[
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif
int run_catch(int argc, char** argv) { return Catch::Session().run(argc, argv); }
]])
set(catch_runner ${CMAKE_CURRENT_BINARY_DIR}/catch_runner.cpp)
# It is Catch2's own code, which is slow to instrument.
set_source_files_properties(${catch_runner} PROPERTIES COMPILE_OPTIONS
                            $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-fno-sanitize=all>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_executable(smfit_tests ${catch_runner} ${support_sources})
target_include_directories(smfit_tests PRIVATE . ${PROJECT_SOURCE_DIR}/lib/cuda/src)
target_link_libraries(smfit_tests PRIVATE smfit_commands smfit_Catch2 smfit_nlohmann_json)
target_compile_definitions(smfit_tests PRIVATE SMFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
smfit_configure_target(smfit_tests)
smfit_use_internals(smfit_tests)
# Optimising Catch2's macros takes far longer than running them unoptimised.
target_compile_options(smfit_tests PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-O0>)

function(smfit_add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()

# Leaves out the named test files of this area, or else all of them. CTest lists them as skipped.
function(smfit_skip_tests reason)
  if(NOT ARGN)
    set(ARGN *_test.cpp)
  endif()
  file(GLOB skipped ${ARGN})
  set_source_files_properties(${skipped} TARGET_DIRECTORY smfit_tests PROPERTIES SKIP_REASON "${reason}")
endfunction()

file(GLOB area_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area_list ${area_lists})
  cmake_path(GET area_list PARENT_PATH area)
  add_subdirectory(${area})
endforeach()

foreach(source ${test_sources})
  string(REGEX MATCH "([^/]+)/([^/]+)_test.cpp$" name ${source})
  set(name ${CMAKE_MATCH_1}/${CMAKE_MATCH_2})
  set(file_tag "[#${CMAKE_MATCH_2}_test]")
  get_source_file_property(reason ${source} SKIP_REASON)
  if(reason)
    smfit_add_skipped_test(${name} "${reason}")
    continue()
  endif()
  target_sources(smfit_tests PRIVATE ${source})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "TEST_CASE" cases "${text}")
  string(REGEX MATCHALL "\\[gpu\\](\\[[a-z_]+\\])*\"" gpu_cases "${text}")
  list(LENGTH cases case_count)
  list(LENGTH gpu_cases gpu_count)
  if(case_count GREATER gpu_count)
    add_test(NAME ${name} COMMAND smfit_tests "${file_tag}~[gpu]" --filenames-as-tags)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "No test cases matched")
  endif()
  if(gpu_count GREATER 0)
    add_test(NAME ${name}_gpu COMMAND smfit_tests "[gpu]${file_tag}" --filenames-as-tags)
    set_tests_properties(${name}_gpu PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endif()
endforeach()

# Each unit pays for parsing Catch2 and the JSON library, so there are only two: one for each core.
set_target_properties(smfit_tests PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(joined smfit_tests SOURCES)
list(FILTER joined EXCLUDE REGEX "catch_runner")
set_source_files_properties(${joined} PROPERTIES UNITY_GROUP launches)
list(FILTER joined INCLUDE REGEX "/tests/(inspect|support)/")
set_source_files_properties(${joined} PROPERTIES UNITY_GROUP files)
