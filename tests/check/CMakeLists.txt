if(NOT (SMFIT_WITH_INSPECT AND SMFIT_HAS_CUDA))
  smfit_skip_tests("needs nvcc and smfit::inspect")
  return()
endif()

function(smfit_compile_check_kernels name source)
  add_custom_command(OUTPUT ${name}.fatbin DEPENDS ${source}
                     COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 ${ARGN} -fatbin
                             ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.fatbin)
  set(fat_binaries ${fat_binaries} ${name}.fatbin PARENT_SCOPE)
endfunction()

smfit_compile_check_kernels(kernels kernels.cu -lineinfo)
smfit_compile_check_kernels(advice advice.cu -lineinfo)
smfit_compile_check_kernels(traps traps.cu -lineinfo)
smfit_compile_check_kernels(reports reports.cu -lineinfo)
smfit_compile_check_kernels(proofs proofs.cu -lineinfo)
smfit_compile_check_kernels(unprovable unprovable.cu -lineinfo)
smfit_compile_check_kernels(features features.cu -lineinfo)
smfit_compile_check_kernels(features-debug features.cu -G)
add_custom_target(smfit_check_kernels DEPENDS ${fat_binaries})
add_dependencies(smfit_tests smfit_check_kernels)
target_compile_definitions(smfit_tests PRIVATE SMFIT_CHECK_KERNELS="${CMAKE_CURRENT_BINARY_DIR}")
