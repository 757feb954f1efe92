add_library(TrigonMockCuda SHARED MockCuda.cpp)
# Out of the way of every program that should find the real driver.
set_target_properties(TrigonMockCuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)

trigon_unit_test(TrigonRuntimeTests
  CallTest.cpp
  CudaTest.cpp
  MemoryTest.cpp
  ParallelTest.cpp
  LINK TrigonRuntime TrigonMockCuda)

find_path(TRIGON_CUDA_INCLUDE_DIR cuda.h
  PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(TRIGON_CUDA_INCLUDE_DIR)
  target_sources(TrigonRuntimeTests PRIVATE CudaHeaderCheck.cpp)
  target_include_directories(TrigonRuntimeTests SYSTEM PRIVATE
    ${TRIGON_CUDA_INCLUDE_DIR})
endif()
