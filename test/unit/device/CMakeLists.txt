trigon_unit_test(TrigonDeviceTests
  Kernel.cpp
  PtxTest.cpp
  SimulatorTest.cpp
  LINK TrigonDevice TrigonRuntime)
