# A C program that links a library from `trigon build`, and needs no LLVM to run.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.25)
project(CallKnn C)
find_package(Trigon REQUIRED COMPONENTS Runtime)

add_custom_command(OUTPUT libknn.so libknn.h
  COMMAND Trigon::trigon build knn -o libknn.so)

add_executable(call-knn call_knn.c libknn.h)
target_include_directories(call-knn PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(call-knn PRIVATE
  ${PROJECT_BINARY_DIR}/libknn.so Trigon::Runtime)
