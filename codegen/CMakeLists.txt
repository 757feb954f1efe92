trigon_library(TrigonCodegen
  Dialects.cpp
  Pipelines.cpp
  LINK TrigonDialect)
