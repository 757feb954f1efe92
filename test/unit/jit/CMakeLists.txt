trigon_unit_test(TrigonCallsTests CursorTest.cpp LINK TrigonPasses)

# What threads share is compiled again for ThreadSanitizer, and takes the place
# of the library's own objects.
set(folder ${PROJECT_SOURCE_DIR}/codegen)
trigon_unit_test(TrigonRaceTests RaceTest.cpp
  ${folder}/driver/Jit.cpp ${folder}/jit/Board.cpp ${folder}/jit/Supply.cpp
  ${folder}/jit/Tracker.cpp
  LINK TrigonDriver)
target_compile_options(TrigonRaceTests PRIVATE -fsanitize=thread)
target_link_options(TrigonRaceTests PRIVATE -fsanitize=thread)
