trigon_library(TrigonGraph
  Arranged.cpp
  Frontier.cpp
  Graphs.cpp
  Programs.cpp
  UnionFind.cpp
  LINK TrigonPrimitives)
