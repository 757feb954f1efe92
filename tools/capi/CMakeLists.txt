trigon_part(TrigonCApi OBJECT Files.cpp Sweep.cpp Trigon.cpp Tune.cpp
  LINK TrigonSweep TrigonTune TrigonFormats)

foreach(suffix "" -static)
  add_library(Trigon${suffix} SHARED)
  target_link_libraries(Trigon${suffix} PRIVATE TrigonCApi PUBLIC TrigonRuntime)
  target_link_options(Trigon${suffix} PRIVATE LINKER:-z,defs
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Trigon.map)
endforeach()
trigon_product(Trigon)
