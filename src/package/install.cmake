# What `cmake --install` and CPack put in place. Nothing holds the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries outside the system's folders, such as conda's or Homebrew's, must still be found.
set_target_properties(frmlab frm_module frm_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The program and the Lua module find share/frmlab by these relative places.
install(TARGETS frmlab DESTINATION bin)
install(TARGETS frm_module DESTINATION lib/lua/5.4)
install(DIRECTORY lua scenes DESTINATION share/frmlab)
install(FILES ${PROJECT_BINARY_DIR}/share/frmlab/compiled DESTINATION share/frmlab)

install(FILES man/frmlab.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/frmlab-lua.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
install(FILES src/cli/completions/frmlab.bash DESTINATION share/bash-completion/completions RENAME frmlab)
install(FILES src/cli/completions/_frmlab DESTINATION share/zsh/site-functions)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES scenes/data/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/scenes/data) # the docs link to it
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/frm)
install(TARGETS frm_shared EXPORT frm)
install(DIRECTORY include/frm TYPE INCLUDE)
install(EXPORT frm NAMESPACE frm:: FILE frm-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(frm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/frm-config-version.cmake DESTINATION ${package_folder})
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(src/package/frm.pc.in frm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/frm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The frmlab authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "terminal laboratory for learning in function space")
set(CPACK_PACKAGE_DESCRIPTION "Compares ERM with functional risk minimization, and trains with functional regularizers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, so SHLIBDEPS does not find them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcairo2, libzip5 | libzip4t64 | libzip4")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "curl, dataset-fashion-mnist, lua5.4")
include(CPack)
