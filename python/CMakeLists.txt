if(SKBUILD)
  set(needed REQUIRED)
else()
  set(needed QUIET)
endif()
find_package(Python 3.10 ${needed} COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 2.2 ${needed} CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "smfit: building without the Python module, which needs Python 3.10 and nanobind")
  return()
endif()

set(CMAKE_UNITY_BUILD OFF)  # nanobind's own sources cannot be joined
nanobind_add_module(smfit_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS bindings.cpp)
smfit_configure_target(smfit_python)
target_link_libraries(smfit_python PRIVATE smfit_validate)
target_compile_definitions(smfit_python PRIVATE SMFIT_VERSION="${PROJECT_VERSION}")
set_target_properties(smfit_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY smfit
                      PYTHON_EXECUTABLE ${Python_EXECUTABLE})

if(SKBUILD)
  install(TARGETS smfit_python DESTINATION smfit)
  install(CODE "file(INSTALL $<TARGET_FILE:smfit> DESTINATION ${SKBUILD_SCRIPTS_DIR} USE_SOURCE_PERMISSIONS)")
else()
  # With this directory on PYTHONPATH, the package can be imported where it was built.
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} smfit/*.py*)
  foreach(file ${package_files})
    configure_file(${file} ${file} COPYONLY)
  endforeach()
  # So that pytest finds the plugin there, as it does once pip has installed it.
  set(metadata ${CMAKE_CURRENT_BINARY_DIR}/smfit-${PROJECT_VERSION}.dist-info)
  file(WRITE ${metadata}/METADATA "Name: smfit\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${metadata}/entry_points.txt "[pytest11]\nsmfit = smfit._pytest_plugin\n")
endif()
