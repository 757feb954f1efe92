add_executable(trigon-opt TrigonOpt.cpp)
target_link_libraries(trigon-opt PRIVATE TrigonEmbed)
install(TARGETS trigon-opt EXPORT TrigonRuntime)
