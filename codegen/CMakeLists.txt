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
trigon_library(TrigonCodegen
  Dialects.cpp
  Pipelines.cpp
  LINK TrigonLowering TrigonMath TrigonPasses)
add_subdirectory(driver)
