trigon_library(TrigonBuilder
  Builder.cpp
  Evaluator.cpp
  Fold.cpp
  Memory.cpp
  Order.cpp
  Val.cpp
  LINK TrigonDialect)
