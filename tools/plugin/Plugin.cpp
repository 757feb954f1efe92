//===- Plugin.cpp - The dialect and passes, for the stock mlir-opt --------===//

#include "trigon/embed/Embed.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include "Version.inc"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Trigon", kVersion,
          [](mlir::DialectRegistry *registry) {
            trigon::registerAllDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Trigon", kVersion,
          trigon::registerAllPasses};
}
