//===- TrigonOpt.cpp - Runs passes over .tg and .mlir files ---------------===//

#include "trigon/codegen/Pipelines.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  trigon::registerDialects(registry);
  trigon::registerPassesAndPipelines();
  mlir::registerTransformsPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Trigon's pass driver\n", registry));
}
