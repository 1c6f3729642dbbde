# Everything but main, so that tests can run the program in their own process.
add_library(smfit_commands STATIC app.cpp completion.cpp files.cpp gpu_commands.cpp parser.cpp
            question_commands.cpp)
target_include_directories(smfit_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(smfit_commands PUBLIC smfit_validate)
if(SMFIT_WITH_INSPECT)
  target_sources(smfit_commands PRIVATE program_commands.cpp)
  target_link_libraries(smfit_commands PUBLIC smfit::tune)
endif()
target_compile_definitions(smfit_commands PRIVATE SMFIT_VERSION="${PROJECT_VERSION}")
smfit_configure_target(smfit_commands)
smfit_use_headers(smfit_commands fmt)
smfit_use_headers(smfit_commands CLI11)
target_compile_options(smfit_commands PRIVATE ${SMFIT_LIGHT_OPTIMISATION})

add_executable(smfit main.cpp)
target_link_libraries(smfit PRIVATE smfit_commands)
smfit_configure_target(smfit)
if(SMFIT_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET smfit POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                     COMMAND smfit completion bash > completion.bash
                     COMMAND smfit completion zsh > completion.zsh)
endif()
