add_executable(trigon-opt TrigonOpt.cpp)
target_link_libraries(trigon-opt PRIVATE TrigonCodegen)
install(TARGETS trigon-opt)
