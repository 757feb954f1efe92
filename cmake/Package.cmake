# What `find_package(Trigon)` finds in an install tree.

include(CMakePackageConfigHelpers)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/Trigon)
foreach(component Compiler Runtime)
  install(EXPORT Trigon${component} NAMESPACE Trigon:: DESTINATION ${destination})
endforeach()
configure_package_config_file(cmake/TrigonConfig.cmake.in TrigonConfig.cmake
  INSTALL_DESTINATION ${destination} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(TrigonConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TrigonConfig.cmake
  ${PROJECT_BINARY_DIR}/TrigonConfigVersion.cmake DESTINATION ${destination})
