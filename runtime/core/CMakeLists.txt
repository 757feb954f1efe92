find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(TRIGON_PTHREADPOOL NAMES libpthreadpool.a pthreadpool REQUIRED)

add_library(TrigonRuntime SHARED
  Call.cpp
  Context.cpp
  CudaDevice.cpp
  Decisions.cpp
  Fork.cpp
  Held.cpp
  Host.cpp
  Pool.cpp
  Prepared.cpp
  Report.cpp
  SelfTest.cpp
  Services.cpp
  Signature.cpp
  Values.cpp
  Workers.cpp
  forest/Costs.cpp
  forest/Forest.cpp
  forest/GpuLayout.cpp
  forest/Normalize.cpp
  forest/Ranks.cpp
  forest/Services.cpp
  forest/Similarity.cpp
  graph/Adjacency.cpp
  graph/Graph.cpp
  graph/Services.cpp
  graph/Shards.cpp
  graph/Slices.cpp)
target_link_libraries(TrigonRuntime
  PUBLIC TrigonOptions
  PRIVATE ${TRIGON_PTHREADPOOL} nlohmann_json::nlohmann_json Threads::Threads
    ${CMAKE_DL_LIBS})
target_compile_options(TrigonRuntime PRIVATE -O2)

# Only the C interface is visible. The library is never unloaded, because
# results and worker threads point into it, and it finds the simulator beside it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(TrigonRuntime PRIVATE
  LINKER:--version-script=${exports},--gc-sections,-z,defs,-z,nodelete)
set_target_properties(TrigonRuntime PROPERTIES
  LINK_DEPENDS ${exports} BUILD_RPATH "$ORIGIN")
trigon_export(TrigonRuntime Runtime)
