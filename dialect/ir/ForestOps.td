//===- ForestOps.td - Decision forests ---------------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_FORESTOPS_TD
#define TRIGON_DIALECT_IR_FORESTOPS_TD

include "trigon/dialect/ir/ForestEnums.td"
include "trigon/dialect/ir/TrigonBase.td"

def Trigon_ForestType : Trigon_HandleType<"Forest", "forest"> {
  let summary = "a trained model, with its layout and the rows that this suits";
  let description = [{
    The model is data, so one compiled function serves any.

    ```mlir
    func.func private @f(!trigon.forest, !trigon.forest<ranks, f32>)
    ```
  }];
  let parameters = (ins
      DefaultValuedParameter<"::trigon::ForestLayout",
                             "::trigon::ForestLayout::Any">:$layout,
      OptionalParameter<"::mlir::Type">:$rows);
  let assemblyFormat = "(`<` $layout^ `,` $rows `>`)?";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isLaidOut() const { return getLayout() != ForestLayout::Any; }
  }];
}

def Trigon_PlainForest : ConfinedType<Trigon_ForestType,
    [CPred<"!::mlir::cast<::trigon::ForestType>($_self).isLaidOut()">],
    "a forest with no layout", "::trigon::ForestType">;

def Trigon_DescribeOp : Trigon_Op<"describe", [NoMemoryEffect]> {
  let summary = "What a forest knows of itself";
  let description = [{
    `outputs` and `sums` count a row's results after the link and before it.
    `kind` is the number of the simplest kind of kernel that can run it, and
    `depth` the steps that a row is expected to take in a tree.
  }];
  let arguments = (ins Trigon_ForestProperty:$property,
                       Trigon_PlainForest:$forest);
  let results = (outs Index:$value);
  let assemblyFormat = "$property $forest attr-dict `:` qualified(type($forest))";
}

def Trigon_AdviseOp : Trigon_Op<"advise", [NoMemoryEffect]> {
  let summary = "The strategy that the target's model finds the fastest";
  let description = [{
    It counts from the target's first strategy, and changes only the speed. A
    GPU measures its rates when it is first asked. The strategy `wanted` is
    given if it can take the forest, however slow it is.
  }];
  let arguments = (ins Trigon_PlainForest:$forest, Index:$rows,
                       TypeAttrOf<AnyTypeOf<[F32, F64]>>:$element,
                       OptionalAttr<I64Attr>:$wanted);
  let results = (outs Index:$strategy);
  let assemblyFormat = [{
    $forest `for` $rows `of` $element attr-dict `:` qualified(type($forest))
  }];
}

def Trigon_LayOutOp : Trigon_Op<"lay_out", [NoMemoryEffect]> {
  let summary = "A forest in a layout, which it builds once and keeps";
  let description = [{The attributes turn off a GPU's rearrangements.}];
  let arguments = (ins Trigon_PlainForest:$forest, UnitAttr:$keeps_nodes,
                       UnitAttr:$keeps_trees);
  let results = (outs Trigon_ForestType:$laid_out);
  let assemblyFormat = [{
    $forest attr-dict `:` qualified(type($forest)) `->` qualified(type($laid_out))
  }];
  let hasVerifier = 1;
}

def Trigon_PredictOp : Trigon_ArrayOp<"predict"> {
  let summary = "Takes each row down the trees of the first rounds";
  let description = [{
    The rows are `f32` or `f64`, with the forest's features, and NaN is missing.
    `values` and `raw` give `f32` or `f64`, after the link and before it. The
    leaves' values are summed exactly, so their order does not matter. `leaves`
    gives an `i32` for each tree, and takes all rounds.

    ```mlir
    func.func @f(%model: !trigon.forest, %all: index, %rows: tensor<?x?xf32>,
        %init: tensor<?x?xf32>) {
      %p = trigon.predict values %model : !trigon.forest rounds %all
          ins(%rows : tensor<?x?xf32>) outs(%init : tensor<?x?xf32>)
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Prediction:$gives, Trigon_ForestType:$forest,
      Index:$rounds, Trigon_Array:$rows, Trigon_Array:$outs,
      OptionalAttr<Trigon_ForestStrategy>:$strategy,
      OptionalAttr<Trigon_ForestKind>:$kind);
  let assemblyFormat = [{
    $gives (`by` $strategy^)? (`as` $kind^)? $forest `:` qualified(type($forest))
    `rounds` $rounds `ins` `(` $rows `:` type($rows) `)`
  }] # outsFormat # "attr-dict";
}

#endif // TRIGON_DIALECT_IR_FORESTOPS_TD
