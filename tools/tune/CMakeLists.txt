trigon_part(TrigonTune STATIC
  Bayes.cpp
  Clusters.cpp
  Costs.cpp
  Landmark.cpp
  Learn.cpp
  Probe.cpp
  Records.cpp
  Report.cpp
  Trees.cpp
  Tune.cpp
  LINK TrigonDriver)
