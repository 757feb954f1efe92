trigon_library(TrigonMath
  Arithmetic.cpp
  ExpandMath.cpp
  Exponential.cpp
  Format.cpp
  NarrowFloats.cpp
  Trigonometric.cpp
  LINK TrigonBuilder)
