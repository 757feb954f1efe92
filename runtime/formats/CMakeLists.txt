find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(TrigonFormats STATIC
  Array.cpp
  Compression.cpp
  Files.cpp
  Idx.cpp
  Npy.cpp
  Strings.cpp
  Text.cpp
  Vectors.cpp
  forest/Document.cpp
  forest/ForestFile.cpp
  forest/LightGbm.cpp
  forest/Xgboost.cpp
  graph/EdgeList.cpp
  graph/GraphFile.cpp
  graph/Lines.cpp
  graph/Numbered.cpp
  table/Layout.cpp
  table/Numbers.cpp
  table/Records.cpp
  table/Table.cpp)
target_link_libraries(TrigonFormats PUBLIC TrigonRuntime PRIVATE
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  "$<IF:${TRIGON_IS_STATIC},TrigonStaticArchive,LibArchive::LibArchive;ZLIB::ZLIB>")
# The JSON library's own assertions slow the reading of a large model.
set_source_files_properties(forest/Document.cpp forest/Xgboost.cpp
  PROPERTIES COMPILE_OPTIONS "-O2;-DNDEBUG")
