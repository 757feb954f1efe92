trigon_part(TrigonScoreCalls OBJECT ScoreCalls.cpp LINK TrigonPasses)
add_executable(trigon-score-calls)
target_link_libraries(trigon-score-calls PRIVATE TrigonScoreCalls)
