# The two ways to link `trigon` and libTrigon.so. Shared MLIR serves
# development. The targets <name>-static link the same objects again, in
# static/, so that they need no LLVM at run time.

option(TRIGON_STATIC_LLVM "Install the products that need no LLVM" OFF)
if(TRIGON_STATIC_LLVM)
  set(TRIGON_INSTALLED_SUFFIX -static)
endif()

# lld takes from these only the members that are used, in any order.
file(GLOB archives
  ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX "Test|CAPI|Exegesis|Fuzz|TableGen|Tblgen")
add_library(TrigonStaticMLIR INTERFACE)
target_link_libraries(TrigonStaticMLIR INTERFACE
  ${archives} -l:libz.a -l:libzstd.a)
add_library(TrigonStaticArchive INTERFACE)
target_link_libraries(TrigonStaticArchive INTERFACE -l:libarchive.a
  bz2 -l:liblzma.a -l:libnettle.a -l:libz.a -l:libzstd.a)

# Installs the target <name>, or <name>-static under the same file name.
function(trigon_product name)
  set_target_properties(${name}-static PROPERTIES
    TRIGON_LINKS_STATICALLY ON
    EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TRIGON_STATIC_LLVM}>>
    OUTPUT_NAME ${name}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH_USE_LINK_PATH OFF
    # A wheel has the libraries in the package's folder, and bin/ below it.
    INSTALL_RPATH "${CMAKE_INSTALL_RPATH};$ORIGIN/.."
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static)
  target_link_options(${name}-static PRIVATE
    LINKER:--gc-sections,--strip-all,--as-needed)
  # The cache tells builds apart by it.
  foreach(target ${name} ${name}-static)
    target_link_options(${target} PRIVATE LINKER:--build-id)
  endforeach()
  set(installed ${name}${TRIGON_INSTALLED_SUFFIX})
  set_target_properties(${installed} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${installed} EXPORT TrigonRuntime)
endfunction()
