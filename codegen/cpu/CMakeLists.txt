trigon_library(TrigonCpu
  BoundPack.cpp
  BoundedSearch.cpp
  Capabilities.cpp
  Grid.cpp
  Kernels.cpp
  Map.cpp
  Panels.cpp
  PlainSearch.cpp
  ProductFormat.cpp
  ProductTile.cpp
  Search.cpp
  Selection.cpp
  Sink.cpp
  Sweep.cpp
  TiledSearch.cpp
  LINK TrigonBuilder TrigonPrimitives)
