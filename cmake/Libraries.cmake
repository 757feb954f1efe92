# How Trigon's own libraries are declared.

# Headers are included as trigon/<folder>/..., in the build as when installed.
set(TRIGON_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(TRIGON_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${TRIGON_INCLUDE_DIR}/trigon)
foreach(folder runtime dialect passes codegen embed tools)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
    ${TRIGON_INCLUDE_DIR}/trigon/${folder} SYMBOLIC)
  install(DIRECTORY ${folder} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/trigon
    FILES_MATCHING PATTERN *.h PATTERN *.td)
endforeach()
install(DIRECTORY ${TRIGON_GENERATED_DIR}/trigon
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} FILES_MATCHING PATTERN *.inc)

# Installs Trigon<Name> as Trigon::<Name>, in a component of the package.
function(trigon_export name component)
  string(REGEX REPLACE "^Trigon" "" short ${name})
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${short})
  install(TARGETS ${name} EXPORT Trigon${component})
endfunction()

# Settings for all of our code. Assertions stay on unless a build type says so.
add_library(TrigonOptions INTERFACE)
target_include_directories(TrigonOptions INTERFACE
  $<BUILD_INTERFACE:${TRIGON_INCLUDE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(options -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -ffp-contract=off -ffunction-sections $<$<CONFIG:>:-O1>)
target_compile_options(TrigonOptions INTERFACE "$<BUILD_INTERFACE:${options}>")
trigon_export(TrigonOptions Runtime)

add_library(TrigonMLIR INTERFACE)
target_include_directories(TrigonMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS};${TRIGON_GENERATED_DIR}>")
target_compile_options(TrigonMLIR INTERFACE
  "$<BUILD_INTERFACE:-fno-exceptions;-fvisibility-inlines-hidden>")
target_compile_features(TrigonMLIR INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
# Whether the product being linked is a static one; see Products.cmake.
set(TRIGON_IS_STATIC $<BOOL:$<TARGET_PROPERTY:TRIGON_LINKS_STATICALLY>>)
target_link_libraries(TrigonMLIR INTERFACE TrigonOptions
  "$<BUILD_INTERFACE:$<IF:${TRIGON_IS_STATIC},TrigonStaticMLIR,MLIR;LLVM>>")
trigon_export(TrigonMLIR Compiler)

# These headers cost ten seconds a file; precompiled, about one.
add_library(TrigonPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(TrigonPrecompiled PRIVATE TrigonMLIR)
target_precompile_headers(TrigonPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/RegionUtils.h>
  <trigon/dialect/ir/TrigonOps.h>)
target_compile_options(TrigonPrecompiled PRIVATE
  -fpch-instantiate-templates "SHELL:-Xclang -fno-pch-timestamp")

add_custom_target(TrigonGenerated)
add_dependencies(TrigonPrecompiled TrigonGenerated)

# trigon_tablegen(X.td <output> <generator flag> [<output> <generator flag>]...)
function(trigon_tablegen source)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(directory ${TRIGON_GENERATED_DIR}/trigon/${folder})
  file(MAKE_DIRECTORY ${directory})
  set(pairs ${ARGN})
  while(pairs)
    list(POP_FRONT pairs output generator)
    separate_arguments(generator)
    add_custom_command(OUTPUT ${directory}/${output}
      COMMAND ${TRIGON_MLIR_TBLGEN} ${generator} --write-if-changed
        -I ${TRIGON_INCLUDE_DIR} -I ${LLVM_INCLUDE_DIR}
        ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        -o ${directory}/${output} -d ${directory}/${output}.d
      DEPENDS ${source} DEPFILE ${directory}/${output}.d)
    list(APPEND outputs ${directory}/${output})
  endwhile()
  string(MAKE_C_IDENTIFIER "${folder}/${source}" name)
  add_custom_target(${name} DEPENDS ${outputs})
  add_dependencies(TrigonGenerated ${name})
endfunction()

# Part of the compiler, built on MLIR. <kind> is STATIC, or OBJECT for the
# objects of a product, which each way of linking shares.
# trigon_part(<name> <kind> <source>... [LINK <library>...])
function(trigon_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_library(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC TrigonMLIR ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM TrigonPrecompiled)
  add_dependencies(${name} TrigonGenerated)
endfunction()

# trigon_library(<name> <source>... [LINK <library>...])
function(trigon_library name)
  trigon_part(${name} STATIC ${ARGN})
  trigon_export(${name} Compiler)
endfunction()

# Writes a C++ initializer of the name and the text of each file that matches.
function(trigon_embed_files output pattern)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path ${paths})
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND entries "{\"${name}\", R\"trigon(${text})trigon\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${TRIGON_GENERATED_DIR}/${output}
    CONTENT "@entries@" @ONLY)
endfunction()
