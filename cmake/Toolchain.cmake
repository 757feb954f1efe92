# Finds MLIR, and the tools that shorten an edit-and-test round.

find_program(TRIGON_LLVM_CONFIG llvm-config-22)
if(TRIGON_LLVM_CONFIG)
  execute_process(COMMAND ${TRIGON_LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(MLIR REQUIRED CONFIG HINTS ${llvm_prefix}/lib/cmake/mlir)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})

find_program(TRIGON_MLIR_TBLGEN mlir-tblgen
  HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

find_program(TRIGON_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR})
if(TRIGON_LLD)
  add_link_options(-fuse-ld=lld)
endif()

find_program(TRIGON_CCACHE ccache)
if(TRIGON_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${TRIGON_CCACHE})
endif()

set(TRIGON_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(TRIGON_SANITIZE)
  # The prebuilt LLVM has no type information for vptr and function to read.
  add_compile_options(-fsanitize=${TRIGON_SANITIZE} -fno-sanitize=vptr,function
    -fno-sanitize-recover=all -gline-tables-only)
  # A shared runtime can be preloaded into Python.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir
    OUTPUT_VARIABLE sanitizers OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-fsanitize=${TRIGON_SANITIZE})
  add_link_options(-shared-libsan LINKER:-rpath,${sanitizers})
endif()
