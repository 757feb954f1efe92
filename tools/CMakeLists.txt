add_subdirectory(capi)
add_subdirectory(plugin)
add_subdirectory(trigon)
add_subdirectory(trigon-opt)
