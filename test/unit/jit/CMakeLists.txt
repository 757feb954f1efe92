trigon_unit_test(TrigonCallsTests CursorTest.cpp LINK TrigonPasses)

include(CheckLinkerFlag)
check_linker_flag(CXX -fsanitize=thread TRIGON_HAS_THREAD_SANITIZER)
if(NOT TRIGON_HAS_THREAD_SANITIZER OR TRIGON_SANITIZE MATCHES address)
  return()
endif()

# What threads share is compiled again for ThreadSanitizer, and takes the place
# of the library's own objects.
set(folder ${PROJECT_SOURCE_DIR}/codegen)
trigon_unit_test(TrigonRaceTests RaceTest.cpp
  ${folder}/driver/Jit.cpp ${folder}/jit/Board.cpp ${folder}/jit/Supply.cpp
  ${folder}/jit/Tracker.cpp
  LINK TrigonDriver)
target_compile_options(TrigonRaceTests PRIVATE -fsanitize=thread)
target_link_options(TrigonRaceTests PRIVATE -fsanitize=thread)
