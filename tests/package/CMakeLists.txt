if(NOT SMFIT_INSTALL)
  return()
endif()

function(smfit_add_package_test check)
  add_test(NAME package_${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check}
           ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(package_${check} PROPERTIES SKIP_RETURN_CODE 77 LABELS package ENVIRONMENT
                       "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};CUDACXX=${CMAKE_CUDA_COMPILER}")
endfunction()

set(cuda_includes ${CUDAToolkit_INCLUDE_DIRS})
list(TRANSFORM cuda_includes PREPEND -isystem)

smfit_add_package_test(fetched)
smfit_add_package_test(headers ${cuda_includes})
smfit_add_package_test(installed -DWITH_inspect=${SMFIT_WITH_INSPECT} -DWITH_cuda=${SMFIT_HAS_CUDA})
smfit_add_package_test(pkg_config ${SMFIT_WITH_INSPECT})
smfit_add_package_test(packages)
smfit_add_package_test(completion)
