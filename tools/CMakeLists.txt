add_subdirectory(plugin)
add_subdirectory(trigon-opt)
