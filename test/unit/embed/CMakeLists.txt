# By its file, as the target would bring a second, static MLIR.
trigon_unit_test(TrigonEmbedTests CApiTest.cpp
  LINK TrigonEmbed ${LLVM_LIBRARY_DIR}/libMLIRCAPIIR.a)
