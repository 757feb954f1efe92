# The runtime's core and a runner, for `./dev processors`. Listing the runner
# here lets clang-tidy check it.
add_library(TrigonRunner OBJECT EXCLUDE_FROM_ALL Runner.cpp)
target_link_libraries(TrigonRunner PRIVATE TrigonOptions)

get_target_property(sources TrigonRuntime SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/core/)
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/Runner.cpp)
add_custom_command(OUTPUT runner DEPENDS ${sources} TrigonRuntime
  COMMAND ${CMAKE_CXX_COMPILER} --target=aarch64-linux-gnu -std=c++20 -O1
    -ffp-contract=off -fuse-ld=lld -rdynamic -I ${TRIGON_INCLUDE_DIR}
    -idirafter /usr/include ${sources} -o runner)
add_custom_target(AArch64Runner DEPENDS runner)
