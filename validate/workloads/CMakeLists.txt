# Planning a benchmark and reading its results need no CUDA; running it does.
target_sources(smfit_validate PRIVATE accuracy.cpp ../bench/plan.cpp ../bench/result.cpp)
if(NOT SMFIT_HAS_CUDA)
  return()
endif()

target_sources(smfit_validate PRIVATE
               buffers.cpp random.cu form_runner.cpp validation_runs.cpp
               elementwise.cpp elementwise_kernels.cu
               field.cpp field_kernels.cu
               row_sum.cpp row_sum_kernels.cu
               table.cpp table_kernels.cu
               volume.cpp volume_kernels.cu
               ../bench/ceilings.cpp ../bench/ceiling_kernels.cu ../bench/run.cpp)

# CUB is by far the slowest file to compile, and is compiled anew for each architecture. It gets
# the oldest, Hopper, and those where its tuning changes; the driver compiles PTX for the others.
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "-real$" "" OUTPUT_VARIABLE cub_architectures)
list(REMOVE_DUPLICATES cub_architectures)
list(SORT cub_architectures COMPARE NATURAL)
list(POP_FRONT cub_architectures oldest_architecture)
list(FILTER cub_architectures INCLUDE REGEX "^(60|90|100)$")
list(PREPEND cub_architectures ${oldest_architecture})
add_library(smfit_cub_baselines STATIC cub_baselines.cu)
set_target_properties(smfit_cub_baselines PROPERTIES CUDA_ARCHITECTURES "${cub_architectures}")
target_include_directories(smfit_cub_baselines PRIVATE ..)
target_link_libraries(smfit_cub_baselines PRIVATE smfit::cuda)
smfit_configure_target(smfit_cub_baselines)
target_link_libraries(smfit_validate PRIVATE smfit_cub_baselines)
