trigon_library(TrigonBuilder
  Bound.cpp
  Builder.cpp
  Evaluator.cpp
  Fold.cpp
  Memory.cpp
  Order.cpp
  Val.cpp
  LINK TrigonDialect)
