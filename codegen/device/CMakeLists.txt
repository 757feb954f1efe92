trigon_library(TrigonDevice
  DeviceCode.cpp
  Nvptx.cpp
  Retarget.cpp)
