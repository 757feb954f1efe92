//===- Server.cpp - A language server for .mlir files ---------------------===//

#include "trigon/embed/Embed.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  trigon::registerAllDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
