trigon_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Planning")

trigon_library(TrigonPasses
  Passes.cpp
  LINK TrigonDialect)
