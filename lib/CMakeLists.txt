add_library(smfit_core INTERFACE)
add_library(smfit::core ALIAS smfit_core)
set_target_properties(smfit_core PROPERTIES EXPORT_NAME core)
target_compile_features(smfit_core INTERFACE cxx_std_17)
target_include_directories(smfit_core INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# Defines smfit_TARGET, known outside as smfit::NAME, from every source in the directories.
function(smfit_add_library target name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(smfit_${target} STATIC ${sources})
  add_library(smfit::${name} ALIAS smfit_${target})
  set_target_properties(smfit_${target} PROPERTIES EXPORT_NAME ${name})
  smfit_configure_target(smfit_${target})
  smfit_use_internals(smfit_${target})
endfunction()

smfit_add_library(lib smfit src/support src/devices src/kernels src/ptx src/ir src/summary
                  src/machine src/model)
set_target_properties(smfit_lib PROPERTIES OUTPUT_NAME smfit)
set_source_files_properties(src/support/fmt.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(smfit_lib PUBLIC smfit::core)
# In position-independent code, GCC would otherwise inline none of the machine's arithmetic.
target_compile_options(smfit_lib PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
smfit_use_headers(smfit_lib tomlplusplus)

smfit_add_library(ask ask src/builds src/ask src/render)
target_link_libraries(smfit_ask PUBLIC smfit::smfit)
target_compile_features(smfit_ask PUBLIC cxx_std_20)
smfit_use_headers(smfit_ask nlohmann_json)
if(NOT SKBUILD AND NOT EMSCRIPTEN)  # from Python or a page, a question is asked many times
  target_compile_options(smfit_ask PRIVATE ${SMFIT_LIGHT_OPTIMISATION})
endif()
if(NOT EMSCRIPTEN)
  target_link_libraries(smfit_ask PRIVATE pthread)
endif()

if(EMSCRIPTEN)  # the text formats alone
  smfit_add_library(inspect inspect src/read)
  foreach(left_out binary cubin elf fatbin machine_instructions module own_code unpacker
                   profiles/gzip_inflate)
    set_source_files_properties(src/read/${left_out}.cpp PROPERTIES HEADER_FILE_ONLY ON)
  endforeach()
  target_link_libraries(smfit_inspect PUBLIC smfit::smfit)
  smfit_use_headers(smfit_inspect nlohmann_json)
elseif(SMFIT_WITH_INSPECT)
  find_package(Threads REQUIRED)
  smfit_add_library(inspect inspect src/read src/toolchain)
  target_link_libraries(smfit_inspect PUBLIC smfit::smfit PRIVATE Threads::Threads
                        ${CMAKE_DL_LIBS})
  target_compile_features(smfit_inspect PUBLIC cxx_std_20)
  # Tells <smfit/cuda.hpp> that it can read the program's own code.
  target_compile_definitions(smfit_inspect INTERFACE SMFIT_READS_OWN_CODE)
  smfit_use_headers(smfit_inspect nlohmann_json)
  foreach(library elf zstd lz4 z)
    target_include_directories(smfit_inspect SYSTEM PRIVATE ${SMFIT_${library}_INCLUDE_DIR})
    # An installed smfit::inspect names the library only, as its path differs between machines.
    target_link_libraries(smfit_inspect PRIVATE $<BUILD_INTERFACE:${SMFIT_${library}_LIBRARY}>
                          $<INSTALL_INTERFACE:${library}>)
  endforeach()
endif()

if(SMFIT_HAS_CUDA)
  smfit_add_library(cuda cuda cuda/src)
  target_include_directories(smfit_cuda PUBLIC
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cuda/include>)
  target_link_libraries(smfit_cuda PUBLIC smfit::smfit CUDA::cudart_static)
endif()

if(SMFIT_WITH_INSPECT AND NOT EMSCRIPTEN)
  smfit_add_library(tune tune src/tune)
  target_include_directories(smfit_tune PRIVATE recorder cuda/src)
  target_link_libraries(smfit_tune PUBLIC smfit::ask smfit::inspect)
  smfit_use_headers(smfit_tune nlohmann_json)
  target_compile_options(smfit_tune PRIVATE ${SMFIT_LIGHT_OPTIMISATION})
  find_library(SMFIT_dw_LIBRARY dw)
  find_path(SMFIT_dw_INCLUDE_DIR elfutils/libdwfl.h)
  mark_as_advanced(SMFIT_dw_LIBRARY SMFIT_dw_INCLUDE_DIR)
  if(SMFIT_dw_LIBRARY AND SMFIT_dw_INCLUDE_DIR)
    target_compile_definitions(smfit_tune PRIVATE SMFIT_HAS_LIBDW)
    target_include_directories(smfit_tune SYSTEM PRIVATE ${SMFIT_dw_INCLUDE_DIR})
    target_link_libraries(smfit_tune PRIVATE $<BUILD_INTERFACE:${SMFIT_dw_LIBRARY}> $<INSTALL_INTERFACE:dw>)
    set(SMFIT_TUNE_LIBS " -ldw" PARENT_SCOPE)
  elseif(SMFIT_HAS_CUDA)
    message(STATUS "smfit: libdw is not installed, so tune will not name the places of launches")
  endif()
  if(SMFIT_HAS_CUDA)
    add_subdirectory(recorder)
    # A source that changes with the recorder, and so is compiled again.
    set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_recorder.cpp)
    add_custom_command(OUTPUT ${embedded} DEPENDS smfit_recorder recorder/embed.cmake VERBATIM
                       COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:smfit_recorder> -DOUT=${embedded}
                               -P ${CMAKE_CURRENT_SOURCE_DIR}/recorder/embed.cmake)
    target_sources(smfit_tune PRIVATE ${embedded})
    set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(smfit_tune PRIVATE SMFIT_HAS_RECORDER)
  endif()
endif()
