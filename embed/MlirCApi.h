//===- MlirCApi.h - Registration through MLIR's C API -------------*- C -*-===//

#ifndef TRIGON_EMBED_MLIRCAPI_H
#define TRIGON_EMBED_MLIRCAPI_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Inserting this handle in a registry does all that `registerAllDialects`
/// does.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Trigon, trigon);

/// Lets `mlirParsePassPipeline` name Trigon's passes and pipelines.
MLIR_CAPI_EXPORTED void mlirRegisterTrigonPasses(void);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_EMBED_MLIRCAPI_H
