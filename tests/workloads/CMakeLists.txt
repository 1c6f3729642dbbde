if(NOT SMFIT_HAS_CUDA)
  smfit_skip_tests("needs the CUDA toolkit" gpu_test.cpp)
endif()
