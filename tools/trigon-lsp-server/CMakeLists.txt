trigon_part(TrigonServer OBJECT Server.cpp LINK TrigonEmbed)

add_executable(trigon-lsp-server)
target_link_libraries(trigon-lsp-server PRIVATE TrigonServer)
install(TARGETS trigon-lsp-server)
