if(NOT (SMFIT_WITH_INSPECT AND SMFIT_HAS_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8))
  smfit_skip_tests("needs CUDA 12.8 and smfit::inspect")
  return()
endif()

find_package(Threads REQUIRED)
add_library(cudart_stand_in SHARED stand_in_runtime.cpp)
target_include_directories(cudart_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(cudart_stand_in PRIVATE LINKER:-Bsymbolic)
smfit_configure_target(cudart_stand_in)

add_library(cudart_stand_in_static STATIC stand_in_runtime.cpp)
target_include_directories(cudart_stand_in_static SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(cudart_stand_in_static PROPERTIES POSITION_INDEPENDENT_CODE ON)
smfit_configure_target(cudart_stand_in_static)

# One program, with each of four runtimes.
add_library(tuned_program OBJECT program.cu)
smfit_configure_target(tuned_program)
target_compile_options(tuned_program PRIVATE -Xcompiler=-g1)  # for the lines of its launches
set_target_properties(tuned_program PROPERTIES CUDA_ARCHITECTURES "${SMFIT_TEST_CUDA_ARCHITECTURES}"
                      POSITION_INDEPENDENT_CODE ON)
foreach(runtime cudart_stand_in cudart_stand_in_static CUDA::cudart CUDA::cudart_static)
  string(REPLACE "CUDA::" "" name program_with_${runtime})
  add_executable(${name} $<TARGET_OBJECTS:tuned_program>)
  target_link_libraries(${name} PRIVATE ${runtime} Threads::Threads)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
  add_dependencies(smfit_tests ${name})
endforeach()

# And as a library that hides its static runtime, as nvcc -shared makes one. It has main too.
add_library(program_library SHARED $<TARGET_OBJECTS:tuned_program>)
target_link_libraries(program_library PRIVATE cudart_stand_in_static Threads::Threads)
target_link_options(program_library PRIVATE LINKER:--exclude-libs,ALL)
file(GENERATE OUTPUT no_code.cpp CONTENT "")
add_executable(program_with_library ${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp)
target_link_libraries(program_with_library PRIVATE program_library)
set_target_properties(program_library program_with_library PROPERTIES LINKER_LANGUAGE CXX
                      CUDA_RUNTIME_LIBRARY None)
add_dependencies(smfit_tests smfit program_with_library)

# CUDA 13 gives floats a type in PTX up to sm_90, and only a size after that.
foreach(architecture 90 100)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/stores-${architecture}.ptx)
  add_custom_command(OUTPUT ${ptx} DEPENDS stores.cu
                     COMMAND ${CMAKE_CUDA_COMPILER} -arch=sm_${architecture} -ptx
                             ${CMAKE_CURRENT_SOURCE_DIR}/stores.cu -o ${ptx})
  list(APPEND stores_ptx ${ptx})
endforeach()
add_custom_target(smfit_stores_ptx DEPENDS ${stores_ptx})
add_dependencies(smfit_tests smfit_stores_ptx)
target_compile_definitions(smfit_tests PRIVATE SMFIT_BIN_DIR="$<TARGET_FILE_DIR:smfit>"
                           SMFIT_STAND_IN="$<TARGET_FILE:cudart_stand_in>"
                           SMFIT_STORES_PTX="${CMAKE_CURRENT_BINARY_DIR}/stores-"
                           SMFIT_HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                           SMFIT_CUDA_HEADERS="${CUDAToolkit_BIN_DIR}/../include")
