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

set(everything ${CMAKE_CURRENT_BINARY_DIR}/libeverything.so)
trigon_unit_test(TrigonAllocationTests AllocationTest.cpp
  LINK TrigonRuntime ${CMAKE_DL_LIBS})
target_compile_definitions(TrigonAllocationTests PRIVATE
  TRIGON_EVERYTHING="${everything}")
add_test(NAME BuildEverything COMMAND trigon build
  ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/everything.tg -o ${everything})
set_tests_properties(BuildEverything PROPERTIES FIXTURES_SETUP Everything)
set_tests_properties(TrigonAllocationTests PROPERTIES
  FIXTURES_REQUIRED Everything)

find_path(TRIGON_CUDA_INCLUDE_DIR cuda.h
  PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(TRIGON_CUDA_INCLUDE_DIR)
  target_sources(TrigonRuntimeTests PRIVATE CudaHeaderCheck.cpp)
  target_include_directories(TrigonRuntimeTests SYSTEM PRIVATE
    ${TRIGON_CUDA_INCLUDE_DIR})
endif()
