# What kernels include must stay C++17, and need nothing else.
add_library(core_as_cxx17 OBJECT compile_time.cpp)
target_link_libraries(core_as_cxx17 PUBLIC smfit::core)
set_target_properties(core_as_cxx17 PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)

if(SMFIT_HAS_CUDA)
  target_sources(core_as_cxx17 PRIVATE device_code.cu)
  target_include_directories(core_as_cxx17 PRIVATE ..)
  target_compile_options(core_as_cxx17 PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
  set_target_properties(core_as_cxx17 PROPERTIES CUDA_STANDARD 17
                        CUDA_ARCHITECTURES "${SMFIT_TEST_CUDA_ARCHITECTURES}")
else()
  smfit_skip_tests("needs the CUDA toolkit" header_oracle_test.cpp device_code_test.cpp)
endif()
target_link_libraries(smfit_tests PRIVATE core_as_cxx17)
