add_executable(example_calculate calculate.cpp)
target_link_libraries(example_calculate PRIVATE smfit::smfit)
smfit_configure_target(example_calculate)
add_test(NAME example_calculate COMMAND example_calculate)
set_tests_properties(example_calculate PROPERTIES PASS_REGULAR_EXPRESSION "^3 blocks per SM\nblock ")

if(SMFIT_WITH_INSPECT)
  add_executable(example_diff_builds diff_builds.cpp)
  target_link_libraries(example_diff_builds PRIVATE smfit::ask smfit::inspect)
  smfit_configure_target(example_diff_builds)
  add_test(NAME example_diff_builds COMMAND example_diff_builds orchard.cubin grown.cubin
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/inspect/fixtures/built)
  set_tests_properties(example_diff_builds PROPERTIES PASS_REGULAR_EXPRESSION "\"regressed\": 2,")
endif()

if(SMFIT_HAS_CUDA)
  add_executable(example_pipeline pipeline.cu)
  smfit_configure_target(example_pipeline)
  set_target_properties(example_pipeline PROPERTIES
                        CUDA_ARCHITECTURES "${SMFIT_TEST_CUDA_ARCHITECTURES}")

  add_executable(example_launch launch.cu)
  # With smfit::inspect, configure and tune read the kernel's code.
  target_link_libraries(example_launch PRIVATE smfit::cuda $<TARGET_NAME_IF_EXISTS:smfit::inspect>)
  smfit_configure_target(example_launch)
  set_target_properties(example_launch PROPERTIES
                        CUDA_ARCHITECTURES "${SMFIT_TEST_CUDA_ARCHITECTURES}")
  add_test(NAME example_launch_gpu COMMAND example_launch)
  set_tests_properties(example_launch_gpu PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
endif()
