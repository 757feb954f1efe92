trigon_part(TrigonPluginEntry OBJECT Plugin.cpp LINK TrigonEmbed)

add_library(TrigonPlugin MODULE)
target_link_libraries(TrigonPlugin PRIVATE TrigonPluginEntry)
set_target_properties(TrigonPlugin PROPERTIES PREFIX "")
install(TARGETS TrigonPlugin DESTINATION ${CMAKE_INSTALL_LIBDIR})
