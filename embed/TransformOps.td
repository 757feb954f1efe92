//===- TransformOps.td - Trigon's rewrites in the transform dialect -*- tablegen -*-===//

#ifndef TRIGON_EMBED_TRANSFORMOPS_TD
#define TRIGON_EMBED_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// It consumes a handle of `func.func`s, since it erases ops inside them.
class Trigon_FunctionTransform<string mnemonic, dag options = (ins)>
    : Op<Transform_Dialect, "trigon." # mnemonic,
         [FunctionalStyleTransformOpTrait, MemoryEffectsOpInterface,
          DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let cppNamespace = "::trigon::transform";
  let arguments = !con((ins TransformHandleTypeInterface:$target), options);
  let results = (outs TransformHandleTypeInterface:$functions);
  let assemblyFormat = "$target attr-dict `:` functional-type(operands, results)";
}

def Trigon_RaiseOp : Trigon_FunctionTransform<"raise",
    (ins UnitAttr:$inexact, UnitAttr:$distinct_arguments)> {
  let summary = "Runs `trigon-raise` on functions, and gives them again";
  let description = [{
    ```mlir
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @raise(%f: !transform.any_op {transform.consumed}) {
        %raised = transform.trigon.raise %f {inexact}
            : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }
    ```
  }];
}

def Trigon_OutlineOp : Trigon_FunctionTransform<"outline"> {
  let summary = "Runs `trigon-outline` on functions, and gives the new ones";
}

def Trigon_FuseOp : Trigon_FunctionTransform<"fuse"> {
  let summary = "Normalizes and fuses functions that hold no op of the host";
}

def Trigon_ToUpstreamPatternsOp
    : Op<Transform_Dialect, "apply_patterns.trigon.to_upstream",
         [DeclareOpInterfaceMethods<PatternDescriptorOpInterface>]> {
  let cppNamespace = "::trigon::transform";
  let summary = "The patterns of `trigon-to-upstream`";
  let assemblyFormat = "attr-dict";
}

#endif // TRIGON_EMBED_TRANSFORMOPS_TD
