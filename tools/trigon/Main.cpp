//===- Main.cpp - The entry of the `trigon` command -----------------------===//
//
// Where LLVM is linked statically, the command lies in libTrigon.so, so that a
// wheel holds one copy of the compiler and not two.
//
//===----------------------------------------------------------------------===//

extern "C" [[noreturn]] void trigon_main(int argc, char **argv);

int main(int argc, char **argv) { trigon_main(argc, argv); }
