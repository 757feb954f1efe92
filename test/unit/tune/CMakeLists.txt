trigon_unit_test(TrigonTuneTests LearnTest.cpp LINK TrigonTune)
