trigon_tablegen(Passes.td Passes.h.inc "-gen-pass-decls -name=Planning")

trigon_library(TrigonPasses
  AssignBuffers.cpp
  BuiltinMetrics.cpp
  Dataflow.cpp
  KeepOnDevice.cpp
  Normalize.cpp
  OutlineVariants.cpp
  Passes.cpp
  PlanSelect.cpp
  Scalar.cpp
  SelectRule.cpp
  Simplify.cpp
  Support.cpp
  fusion/Branches.cpp
  fusion/Broadcasts.cpp
  fusion/Distances.cpp
  fusion/Formulas.cpp
  fusion/Fuse.cpp
  fusion/Maps.cpp
  fusion/Sorts.cpp
  fusion/Sweeps.cpp
  preparation/Dependence.cpp
  preparation/Preparation.cpp
  preparation/Slice.cpp
  search/Analysis.cpp
  search/Geometry.cpp
  search/Landmarks.cpp
  search/MetricAnalysis.cpp
  search/PlanSearch.cpp
  search/SearchRule.cpp
  search/Sphere.cpp
  search/Stages.cpp
  search/Thresholds.cpp
  search/Variants.cpp
  search/Windows.cpp
  LINK TrigonDialect)
