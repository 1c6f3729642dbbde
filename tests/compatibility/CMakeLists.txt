add_executable(released_program released_program.cpp)
target_link_libraries(released_program PRIVATE smfit_validate)  # every public target there is
smfit_configure_target(released_program)
add_test(NAME released_program COMMAND released_program)
