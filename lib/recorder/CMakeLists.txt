# It is loaded into users' programs, and uses their CUDA runtime, so it links none and binds lazily.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(smfit_recorder MODULE ${sources} ../cuda/src/libraries.cpp ../cuda/src/saved_memory.cpp
            ../cuda/src/trials.cpp ../src/support/closeness.cpp)
smfit_configure_target(smfit_recorder)
target_include_directories(smfit_recorder PRIVATE ../cuda/src ../cuda/include ../src)
target_include_directories(smfit_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(smfit_recorder PRIVATE -fplt -fno-sanitize=all)
target_link_libraries(smfit_recorder PRIVATE smfit::core Threads::Threads ${CMAKE_DL_LIBS} rt)
target_link_options(smfit_recorder PRIVATE -fno-sanitize=all -s LINKER:-z,lazy LINKER:-z,undefs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# A program may bring a newer libstdc++ than the system's, which must not be loaded before it.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ SMFIT_HAS_STATIC_LIBSTDCXX)
if(SMFIT_HAS_STATIC_LIBSTDCXX)
  target_link_options(smfit_recorder PRIVATE -static-libstdc++)
endif()
