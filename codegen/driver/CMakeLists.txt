# The standard programs are part of the binary.
trigon_embed_files(StandardPrograms.inc programs/*.tg)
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
