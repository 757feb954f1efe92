trigon_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Codegen")

add_subdirectory(builder)
add_subdirectory(cpu)
add_subdirectory(device)
add_subdirectory(forest)
add_subdirectory(gpu)
add_subdirectory(graph)
add_subdirectory(lowering)
add_subdirectory(math)
add_subdirectory(primitives)
# The default profiles are part of the binary.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(profile ${profiles})
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${TRIGON_GENERATED_DIR}/DefaultProfiles.inc
  CONTENT "@entries@" @ONLY)

trigon_library(TrigonCodegen
  Dialects.cpp
  Pipelines.cpp
  Profiles.cpp
  LINK TrigonLowering TrigonMath TrigonPasses)
add_subdirectory(driver)
