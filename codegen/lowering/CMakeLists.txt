trigon_library(TrigonLowering
  ConvertToLLVM.cpp
  EmitKernels.cpp
  LowerToRuntime.cpp
  OutlineKernels.cpp
  RuntimeBuilder.cpp
  LINK TrigonCpu TrigonGpu)
