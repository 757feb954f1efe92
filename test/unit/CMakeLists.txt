# trigon_unit_test(<name> <source>... [LINK <library>...])
function(trigon_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE
    TrigonOptions GTest::gmock GTest::gtest_main ${arg_LINK})
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(device)
add_subdirectory(embed)
add_subdirectory(runtime)
add_subdirectory(jit)
add_subdirectory(tune)
