trigon_part(TrigonCommand OBJECT
  Arguments.cpp
  Build.cpp
  Cache.cpp
  Command.cpp
  Help.cpp
  Options.cpp
  Progress.cpp
  Run.cpp
  Sweep.cpp
  Tune.cpp
  LINK TrigonSweep TrigonTune TrigonFormats)

add_executable(trigon Main.cpp)
target_link_libraries(trigon PRIVATE TrigonCommand)

add_executable(trigon-static Main.cpp)
target_link_libraries(Trigon-static PRIVATE TrigonCommand)
target_link_libraries(trigon-static PRIVATE Trigon-static)
trigon_product(trigon)
