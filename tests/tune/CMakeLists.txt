if(NOT (SMFIT_WITH_INSPECT AND SMFIT_HAS_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8))
  smfit_skip_tests("needs CUDA 12.8 and smfit::inspect")
  return()
endif()

find_package(Threads REQUIRED)
add_library(cudart_stand_in SHARED stand_in_runtime.cpp)
target_include_directories(cudart_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(cudart_stand_in PRIVATE LINKER:-Bsymbolic)
smfit_configure_target(cudart_stand_in)

# One program, with each of three runtimes.
add_library(tuned_program OBJECT program.cu)
smfit_configure_target(tuned_program)
target_compile_options(tuned_program PRIVATE -Xcompiler=-g1)  # for the lines of its launches
set_target_properties(tuned_program PROPERTIES CUDA_ARCHITECTURES "${SMFIT_TEST_CUDA_ARCHITECTURES}")
foreach(runtime cudart_stand_in CUDA::cudart CUDA::cudart_static)
  string(REPLACE "CUDA::" "" name program_with_${runtime})
  add_executable(${name} $<TARGET_OBJECTS:tuned_program>)
  target_link_libraries(${name} PRIVATE ${runtime} Threads::Threads)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
  add_dependencies(smfit_tests ${name})
endforeach()
add_dependencies(smfit_tests smfit)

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
