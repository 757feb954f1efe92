trigon_library(TrigonBuilder
  Bound.cpp
  Builder.cpp
  CarriedBound.cpp
  Evaluator.cpp
  Fold.cpp
  LandmarkBound.cpp
  Memory.cpp
  Order.cpp
  Projector.cpp
  Val.cpp
  Window.cpp
  LINK TrigonDialect)
