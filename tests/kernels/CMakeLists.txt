if(NOT (SMFIT_WITH_INSPECT AND SMFIT_HAS_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8))
  smfit_skip_tests("needs CUDA 12.8 and smfit::inspect")
  return()
endif()

# Kernels as users write them, compiled for the GPUs on which they were timed.
foreach(set tuning held_out shape_bound heavy_tuning heavy_held_out)
  add_custom_command(OUTPUT ${set}.fatbin DEPENDS ${set}.cu
                     COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 -lineinfo -fatbin
                             ${CMAKE_CURRENT_SOURCE_DIR}/${set}.cu -o ${set}.fatbin)
  list(APPEND fat_binaries ${set}.fatbin)
endforeach()
add_custom_target(smfit_test_kernels DEPENDS ${fat_binaries})

set(bench ${PROJECT_SOURCE_DIR}/tests/benchmarks/shapes)
add_library(smfit_shape_cases STATIC ${bench}/cases.cpp ${bench}/measure.cpp ${bench}/timings.cpp
            ${bench}/../bounds/cases.cpp ${bench}/../timing/samples.cpp)
add_dependencies(smfit_shape_cases smfit_test_kernels)
target_include_directories(smfit_shape_cases PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(smfit_shape_cases PUBLIC SMFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           SMFIT_KERNELS_DIR="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(smfit_shape_cases PUBLIC smfit_commands)
smfit_configure_target(smfit_shape_cases)
smfit_use_internals(smfit_shape_cases)

smfit_add_benchmark(shapes ${bench}/main.cpp)
target_link_libraries(bench_shapes PRIVATE smfit_shape_cases)

smfit_add_benchmark(timing ${bench}/../timing/main.cpp ${bench}/../timing/fit.cpp
                    ${bench}/../timing/extract.cpp)
target_link_libraries(bench_timing PRIVATE smfit_shape_cases smfit_real_kernels)

smfit_add_benchmark(bounds ${bench}/../bounds/main.cpp)
target_link_libraries(bench_bounds PRIVATE smfit_shape_cases)

target_link_libraries(smfit_tests PRIVATE smfit_shape_cases)
