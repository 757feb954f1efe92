//===- Plugin.cpp - The dialect and passes, for the stock mlir-opt --------===//

#include "trigon/codegen/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include "Version.inc"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Trigon", kVersion,
          [](mlir::DialectRegistry *registry) {
            trigon::registerDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Trigon", kVersion,
          trigon::registerPassesAndPipelines};
}
