include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/smfit)

install(DIRECTORY lib/include/ TYPE INCLUDE)
if(TARGET smfit_cuda)
  install(DIRECTORY lib/cuda/include/ TYPE INCLUDE)
endif()

# One export a target, so that the package loads only those whose own dependencies it finds.
foreach(part core lib ask inspect tune cuda)
  if(TARGET smfit_${part})
    install(TARGETS smfit_${part} EXPORT smfit-${part})
    install(EXPORT smfit-${part} NAMESPACE smfit:: FILE smfit_${part}_targets.cmake
            DESTINATION ${package_dir})
  endif()
endforeach()
write_basic_package_version_file(smfit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/smfit-config.cmake ${PROJECT_BINARY_DIR}/smfit-config-version.cmake
        DESTINATION ${package_dir})

# For Makefiles. The libraries are static, so each file names all that its library needs.
function(smfit_install_pkg_config target name description)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "REQUIRES;CFLAGS;LIBS" "")
  if(NOT TARGET ${target})
    return()
  endif()
  foreach(kind BINDIR INCLUDEDIR)
    file(RELATIVE_PATH ${kind} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${kind}})
  endforeach()
  configure_file(cmake/smfit.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
smfit_install_pkg_config(smfit_lib smfit "${PROJECT_DESCRIPTION}" LIBS "-lsmfit")
smfit_install_pkg_config(smfit_ask smfit-ask "Each command as a question and its answer"
                         REQUIRES smfit LIBS "-lsmfit_ask -lpthread")
smfit_install_pkg_config(smfit_inspect smfit-inspect "Reads binaries, logs and profiles"
                         REQUIRES smfit CFLAGS "-DSMFIT_READS_OWN_CODE"
                         LIBS "-lsmfit_inspect -lelf -lzstd -llz4 -lz -ldl -lpthread")
smfit_install_pkg_config(smfit_tune smfit-tune "Records and tunes a running program"
                         REQUIRES "smfit-ask smfit-inspect" LIBS "-lsmfit_tune${SMFIT_TUNE_LIBS}")
smfit_install_pkg_config(smfit_cuda smfit-cuda "Launches for the current device; link it with nvcc"
                         REQUIRES smfit LIBS "-lsmfit_cuda")

if(TARGET smfit)
  set_target_properties(smfit PROPERTIES EXPORT_NAME program)
  install(TARGETS smfit EXPORT smfit-program)
  install(EXPORT smfit-program NAMESPACE smfit:: FILE smfit_program_targets.cmake
          DESTINATION ${package_dir})
  install(DIRECTORY docs TYPE DOC)
  install(FILES README.md CHANGELOG.md TYPE DOC)
endif()

if(TARGET smfit AND NOT CMAKE_CROSSCOMPILING)
  install(FILES ${PROJECT_BINARY_DIR}/completion.bash RENAME smfit
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's zsh looks in the second of these under /usr, and every other zsh in the first.
  foreach(directory site-functions vendor-completions)
    install(FILES ${PROJECT_BINARY_DIR}/completion.zsh RENAME _smfit
            DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory})
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "smfit maintainers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libelf-dev, libdw-dev, libzstd-dev, liblz4-dev, zlib1g-dev")
  set(CPACK_PACKAGE_DESCRIPTION
      "Says whether a CUDA launch will run, how it fills the SMs, and which block and grid to use.")
  include(CPack)
endif()
