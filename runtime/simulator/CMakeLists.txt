set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(TrigonSimulator MODULE
  GlobalMemory.cpp
  Hooks.cpp
  Multiprocessor.cpp
  Simulator.cpp
  TensorCore.cpp
  Traffic.cpp)
target_link_libraries(TrigonSimulator PRIVATE TrigonOptions Boost::context)
target_compile_options(TrigonSimulator PRIVATE -O2 -fvisibility=hidden)
target_link_options(TrigonSimulator PRIVATE
  LINKER:--exclude-libs,ALL,--gc-sections,-z,defs)
install(TARGETS TrigonSimulator LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

# The core loads it on demand, so whatever builds the core needs it too.
add_dependencies(TrigonRuntime TrigonSimulator)
