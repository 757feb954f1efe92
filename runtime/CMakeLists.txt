add_subdirectory(core)
add_subdirectory(simulator)
add_subdirectory(formats)
