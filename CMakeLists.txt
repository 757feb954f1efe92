cmake_minimum_required(VERSION 3.25)

# libMLIR derives trait identities from clang's spelling of type names.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_C_COMPILER clang-22)
  find_program(CMAKE_CXX_COMPILER clang++-22)
endif()

project(Trigon VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(GNUInstallDirs)
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/Toolchain.cmake)
include(cmake/Libraries.cmake)
include(cmake/Products.cmake)

add_subdirectory(runtime)
add_subdirectory(dialect)
add_subdirectory(passes)
add_subdirectory(codegen)
add_subdirectory(embed)
add_subdirectory(tools)
add_subdirectory(python)
add_subdirectory(bench)
include(cmake/Package.cmake)

enable_testing()
add_subdirectory(test)
