trigon_library(TrigonBuilder
  Bound.cpp
  Builder.cpp
  CarriedBound.cpp
  Evaluator.cpp
  Fold.cpp
  LandmarkBound.cpp
  Memory.cpp
  Order.cpp
  Val.cpp
  Window.cpp
  LINK TrigonDialect)
