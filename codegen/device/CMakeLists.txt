trigon_library(TrigonDevice
  DeviceCode.cpp
  Nvptx.cpp
  OldGpus.cpp
  Retarget.cpp)
