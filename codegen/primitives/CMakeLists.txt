trigon_library(TrigonPrimitives
  CpuExecutor.cpp
  ExactSums.cpp
  GpuExecutor.cpp
  Primitives.cpp
  Scan.cpp
  SortByLabel.cpp
  SumGroups.cpp
  LINK TrigonGpuBuilder)
