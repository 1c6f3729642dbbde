# Defines smfit::core, and whichever of smfit::smfit, ask, inspect, tune, cuda and program were
# installed and can be used here. Naming one as a component makes its absence an error.
include("${CMAKE_CURRENT_LIST_DIR}/smfit_core_targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/smfit_lib_targets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/smfit_ask_targets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/smfit_program_targets.cmake" OPTIONAL)

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/smfit_inspect_targets.cmake")
  find_package(Threads QUIET)
  if(Threads_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/smfit_inspect_targets.cmake")
    include("${CMAKE_CURRENT_LIST_DIR}/smfit_tune_targets.cmake" OPTIONAL)
  endif()
endif()

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/smfit_cuda_targets.cmake")
  find_package(CUDAToolkit QUIET)
  if(CUDAToolkit_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/smfit_cuda_targets.cmake")
  endif()
endif()

foreach(smfit_component IN LISTS smfit_FIND_COMPONENTS)
  if(TARGET smfit::${smfit_component})
    set(smfit_${smfit_component}_FOUND TRUE)
  elseif(smfit_FIND_REQUIRED_${smfit_component})
    set(smfit_FOUND FALSE)
    set(smfit_NOT_FOUND_MESSAGE
        "smfit::${smfit_component} was not installed, or what it needs was not found")
  endif()
endforeach()
