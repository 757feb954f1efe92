trigon_library(TrigonPrimitives
  CpuExecutor.cpp
  ExactSums.cpp
  Primitives.cpp
  Scan.cpp
  SortByLabel.cpp
  SumGroups.cpp
  LINK TrigonBuilder)
