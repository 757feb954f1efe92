add_executable(trigon-opt TrigonOpt.cpp)
target_link_libraries(trigon-opt PRIVATE TrigonCodegen TrigonFrontend)
install(TARGETS trigon-opt)
