find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

add_library(TrigonFormats STATIC
  Array.cpp
  Compression.cpp
  Files.cpp
  Idx.cpp
  Npy.cpp
  Text.cpp
  graph/EdgeList.cpp
  graph/GraphFile.cpp
  graph/Lines.cpp
  graph/Numbered.cpp)
target_link_libraries(TrigonFormats PUBLIC TrigonRuntime PRIVATE
  "$<IF:${TRIGON_IS_STATIC},TrigonStaticArchive,LibArchive::LibArchive;ZLIB::ZLIB>")
install(TARGETS TrigonFormats)
