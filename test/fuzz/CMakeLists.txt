# A libFuzzer program for each of our parsers; `./dev fuzz` runs them.

foreach(name Array Graph Model Language Profile)
  if(name MATCHES "Language|Profile")
    trigon_part(Fuzz${name}Entry OBJECT EXCLUDE_FROM_ALL ${name}Fuzzer.cpp
      LINK TrigonDriver)
  else()
    add_library(Fuzz${name}Entry OBJECT EXCLUDE_FROM_ALL ${name}Fuzzer.cpp)
    target_link_libraries(Fuzz${name}Entry PUBLIC TrigonFormats)
  endif()
  if(TRIGON_SANITIZE MATCHES address)
    add_executable(Fuzz${name})
    target_link_libraries(Fuzz${name} PRIVATE Fuzz${name}Entry)
    target_link_options(Fuzz${name} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()

if(TRIGON_SANITIZE MATCHES address)
  # Unlike -fsanitize=fuzzer-no-link, this suits the precompiled header.
  set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
  foreach(library TrigonFormats TrigonFrontend)
    target_compile_options(${library} PRIVATE ${coverage})
  endforeach()
  set_source_files_properties(${PROJECT_SOURCE_DIR}/passes/decision/Profile.cpp
    TARGET_DIRECTORY TrigonPasses
    PROPERTIES COMPILE_OPTIONS ${coverage})
endif()
