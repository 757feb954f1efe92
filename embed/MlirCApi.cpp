//===- MlirCApi.cpp - Registration through MLIR's C API -------------------===//

#include "trigon/embed/MlirCApi.h"
#include "trigon/embed/Embed.h"

#include "mlir/CAPI/Registration.h"

// MLIR's macro would insert the dialect without its interfaces' models.
MlirDialectHandle mlirGetDialectHandle__trigon__() {
  static MlirDialectRegistrationHooks hooks = {
      [](MlirDialectRegistry registry) {
        trigon::registerAllDialects(*unwrap(registry));
      },
      [](MlirContext context) {
        return wrap(unwrap(context)->getOrLoadDialect<trigon::TrigonDialect>());
      },
      [] { return wrap(trigon::TrigonDialect::getDialectNamespace()); }};
  return {&hooks};
}

void mlirRegisterTrigonPasses() { trigon::registerAllPasses(); }
