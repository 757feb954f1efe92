trigon_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name Embed")
trigon_tablegen(TransformOps.td
  TransformOps.h.inc -gen-op-decls
  TransformOps.cpp.inc -gen-op-defs)

trigon_library(TrigonEmbed
  BuildLibrary.cpp
  Embed.cpp
  MlirCApi.cpp
  TransformOps.cpp
  LINK TrigonDriver)
