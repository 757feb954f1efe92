find_package(Eigen3 3.4 REQUIRED NO_MODULE)

trigon_part(TrigonSweep STATIC
  Components.cpp
  Curve.cpp
  Merge.cpp
  Steps.cpp
  Sweep.cpp
  LINK TrigonDriver)
target_link_libraries(TrigonSweep PRIVATE Eigen3::Eigen)
