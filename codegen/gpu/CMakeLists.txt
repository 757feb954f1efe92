trigon_library(TrigonGpuBuilder
  Device.cpp
  LINK TrigonBuilder)
