trigon_library(TrigonBuilder
  Bound.cpp
  Builder.cpp
  Evaluator.cpp
  Fold.cpp
  LandmarkBound.cpp
  Memory.cpp
  Order.cpp
  Val.cpp
  Window.cpp
  LINK TrigonDialect)
