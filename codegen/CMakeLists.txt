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
trigon_embed_files(DefaultProfiles.inc profiles/*.json)

trigon_library(TrigonCodegen
  Dialects.cpp
  Pipelines.cpp
  Profiles.cpp
  LINK TrigonLowering TrigonMath TrigonPasses)
add_subdirectory(driver)
