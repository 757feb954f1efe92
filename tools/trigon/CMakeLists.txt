trigon_part(TrigonCommand OBJECT
  Arguments.cpp
  Build.cpp
  Cache.cpp
  Help.cpp
  Main.cpp
  Options.cpp
  Run.cpp
  Sweep.cpp
  Tune.cpp
  LINK TrigonSweep TrigonTune TrigonFormats)

foreach(suffix "" -static)
  add_executable(trigon${suffix})
  target_link_libraries(trigon${suffix} PRIVATE TrigonCommand)
endforeach()
trigon_product(trigon)
