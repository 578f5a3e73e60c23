# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

# A library from outside the system's folders, such as conda's ITK, must still be found afterwards.
set_target_properties(volmatch volmatch_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS volmatch)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/volmatch)
install(TARGETS volmatch_shared EXPORT volmatch INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY library/include/ TYPE INCLUDE)
install(EXPORT volmatch NAMESPACE volmatch:: FILE volmatchConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(volmatchConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/volmatchConfigVersion.cmake DESTINATION ${package_folder})

set(man_page ${PROJECT_BINARY_DIR}/volmatch.1)
add_custom_command(TARGET volmatch POST_BUILD BYPRODUCTS ${man_page}.gz
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/make-man-page $<TARGET_FILE:volmatch> ${PROJECT_VERSION} ${PROJECT_DESCRIPTION} > ${man_page}
  COMMAND gzip -9nf ${man_page}
  VERBATIM)
set_property(TARGET volmatch APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/make-man-page)
install(FILES ${man_page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME volmatch
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/data DESTINATION ${CMAKE_INSTALL_DATADIR}/volmatch)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/batch.slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/volmatch)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${PROJECT_NAME})
set(CPACK_PACKAGE_DESCRIPTION "It finds the displacement field between two CT, MR or micro-CT volumes, on an
NVIDIA GPU or on the CPU, and applies, inverts and measures such fields.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# The CUDA runtime is linked in, and the driver is opened only if it is there, so neither is a dependency.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
include(CPack)
