# The standard programs are part of the binary.
file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/programs/*.tg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${programs})
foreach(program ${programs})
  cmake_path(GET program FILENAME name)
  file(READ ${program} text)
  string(APPEND embedded "{\"${name}\", R\"trigon(${text})trigon\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${TRIGON_GENERATED_DIR}/StandardPrograms.inc
  CONTENT "@embedded@" @ONLY)
file(CONFIGURE OUTPUT ${TRIGON_GENERATED_DIR}/Version.inc
  CONTENT "constexpr char kVersion[] = \"@PROJECT_VERSION@\";\n" @ONLY)

trigon_library(TrigonDriver
  AheadOfTime.cpp
  Explain.cpp
  Exports.cpp
  Jit.cpp
  Machine.cpp
  Plan.cpp
  Program.cpp
  Source.cpp
  Stamp.cpp
  ../jit/Board.cpp
  ../jit/Build.cpp
  ../jit/Cache.cpp
  ../jit/Images.cpp
  ../jit/Linker.cpp
  ../jit/Supply.cpp
  ../jit/Tracker.cpp
  ../jit/Workshop.cpp
  LINK TrigonCodegen TrigonDevice TrigonFrontend TrigonRuntime ${CMAKE_DL_LIBS})
