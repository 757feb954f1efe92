trigon_library(TrigonForest
  Link.cpp
  Predictor.cpp
  LINK TrigonPrimitives)
