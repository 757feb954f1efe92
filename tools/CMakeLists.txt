add_subdirectory(trigon-opt)
