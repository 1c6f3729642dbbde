include(ExternalProject)

# Defines smfit_PACKAGE, an interface to a package's headers: the installed ones if they are at
# least LEAST, or else those of a pinned release. The download happens when a target that needs it
# is built, so a project that uses only smfit::core never makes it.
function(smfit_find_or_fetch package)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LEAST;TARGET;GITHUB;TAG;INCLUDE;HEADER" "")
  set(headers smfit_${package})
  add_library(${headers} INTERFACE)
  if(EMSCRIPTEN AND EXISTS /usr/include/${arg_HEADER})
    target_compile_options(${headers} INTERFACE -idirafter/usr/include)  # after its own C library
    return()
  endif()
  find_package(${package} QUIET CONFIG)
  if(TARGET ${arg_TARGET} AND NOT ${package}_VERSION VERSION_LESS arg_LEAST)
    target_include_directories(${headers} SYSTEM INTERFACE
                               "$<TARGET_PROPERTY:${arg_TARGET},INTERFACE_INCLUDE_DIRECTORIES>")
    return()
  endif()
  message(STATUS "smfit: ${package} ${arg_LEAST} or later is not installed; ${arg_TAG} will be "
                 "fetched if it is needed")
  set(source ${PROJECT_BINARY_DIR}/_deps/${package})
  ExternalProject_Add(${headers}_download GIT_REPOSITORY https://github.com/${arg_GITHUB}.git
                      GIT_TAG ${arg_TAG} GIT_SHALLOW ON SOURCE_DIR ${source} EXCLUDE_FROM_ALL ON
                      UPDATE_COMMAND "" CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
  target_include_directories(${headers} SYSTEM INTERFACE ${source}/${arg_INCLUDE})
  add_dependencies(${headers} ${headers}_download)
endfunction()

# These are compiled libraries, and none installs a CMake package on every distribution.
function(smfit_find_for_inspect library header)
  find_library(SMFIT_${library}_LIBRARY ${library})
  find_path(SMFIT_${library}_INCLUDE_DIR ${header})
  mark_as_advanced(SMFIT_${library}_LIBRARY SMFIT_${library}_INCLUDE_DIR)
  if(NOT SMFIT_${library}_LIBRARY OR NOT SMFIT_${library}_INCLUDE_DIR)
    message(WARNING "smfit: lib${library} is not installed, so building without smfit::inspect, "
                    "inspect, diff and --from")
    set(SMFIT_WITH_INSPECT OFF PARENT_SCOPE)
  endif()
endfunction()

if(SMFIT_WITH_INSPECT AND NOT EMSCRIPTEN)
  smfit_find_for_inspect(elf gelf.h)
  smfit_find_for_inspect(zstd zstd.h)
  smfit_find_for_inspect(lz4 lz4.h)
  smfit_find_for_inspect(z zlib.h)
endif()
smfit_find_or_fetch(fmt LEAST 9.0 TARGET fmt::fmt-header-only
                    GITHUB fmtlib/fmt TAG 9.1.0 INCLUDE include HEADER fmt/format.h)
# lib/src/support/fmt.cpp compiles it, in a namespace that cannot clash with a program's own fmt.
target_compile_definitions(smfit_fmt INTERFACE fmt=smfit_fmt)
smfit_find_or_fetch(tomlplusplus LEAST 3.0 TARGET tomlplusplus::tomlplusplus
                    GITHUB marzer/tomlplusplus TAG v3.3.0 INCLUDE include HEADER toml++/toml.h)
smfit_find_or_fetch(nlohmann_json LEAST 3.10 TARGET nlohmann_json::nlohmann_json
                    GITHUB nlohmann/json TAG v3.11.2 INCLUDE single_include HEADER nlohmann/json.hpp)
if(SMFIT_BUILD_CLI)
  smfit_find_or_fetch(CLI11 LEAST 2.1 TARGET CLI11::CLI11
                      GITHUB CLIUtils/CLI11 TAG v2.1.2 INCLUDE include)
endif()
if(SMFIT_BUILD_TESTS)
  smfit_find_or_fetch(Catch2 LEAST 2.13 TARGET Catch2::Catch2
                      GITHUB catchorg/Catch2 TAG v2.13.10 INCLUDE single_include)
  if(TARGET Catch2::Catch2)  # from 3.0 it is a compiled library
    target_link_libraries(smfit_Catch2 INTERFACE Catch2::Catch2)
  endif()
endif()
