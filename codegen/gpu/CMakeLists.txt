trigon_library(TrigonGpuBuilder
  Device.cpp
  LINK TrigonBuilder)

trigon_library(TrigonGpu
  BoundedSearch.cpp
  Kernels.cpp
  Merge.cpp
  Pairs.cpp
  Panels.cpp
  Reduction.cpp
  RowConsumer.cpp
  Selection.cpp
  StandIns.cpp
  Stream.cpp
  TiledSearch.cpp
  select/Digits.cpp
  select/Queues.cpp
  select/Radix.cpp
  select/Schedule.cpp
  select/Scores.cpp
  select/Select.cpp
  select/Tile.cpp
  select/Winners.cpp
  sort/Keys.cpp
  sort/Network.cpp
  sort/RadixSort.cpp
  sort/Sort.cpp
  sort/Split.cpp
  sort/Warpsort.cpp
  LINK TrigonPrimitives)
