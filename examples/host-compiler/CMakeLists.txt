# An opt tool with a pipeline of its own, which has Trigon in the middle.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_CXX_COMPILER=clang++-22

cmake_minimum_required(VERSION 3.25)
project(HostCompiler CXX)
find_package(Trigon REQUIRED)

add_executable(host-opt HostOpt.cpp)
target_link_libraries(host-opt PRIVATE Trigon::Embed)
