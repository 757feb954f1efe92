//===- DecisionOps.td - Which variant an input gets --------*- tablegen -*-===//
//
// These ops have a header of their own, DecisionOps.h. They follow Ding, Ansel,
// Veeramachaneni, Shen, O'Reilly and Amarasinghe (PLDI 2015).
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_IR_DECISIONOPS_TD
#define TRIGON_DIALECT_IR_DECISIONOPS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_FeaturesOp : Trigon_Op<"features", [RecursiveMemoryEffects]> {
  let summary = "Numbers that describe an input, at several levels of sampling";
  let description = [{
    The region extracts them all at once. Its argument is one of `costs`, which
    has an entry for each level: the elements to sample, or the share of the
    run's time to spend. Features that read only sizes have the one cost 0.

    Only a `trigon.decide` may use the results, as its classifier picks the
    level.
  }];
  let arguments = (ins StrArrayAttr:$names, DenseF64ArrayAttr:$costs);
  let results = (outs Variadic<F64>:$values);
  let regions = (region SizedRegion<1>:$extractor);
  let assemblyFormat = [{
    $names `costs` $costs `->` type($values) $extractor attr-dict
  }];
  let hasVerifier = 1;
}

def Trigon_DecideOp : Trigon_Op<"decide", [RecursiveMemoryEffects,
    NoRegionArguments, AttrSizedOperandSegments]> {
  let summary = "The variant that a choice prefers, and its parameters";
  let description = [{
    Names what a `trigon.choice` of `family` may be decided from, and what there
    is to decide. `trigon-classify` replaces it with the classifier that a
    profile has for `name`. `model` gives the same results from a cost model. It
    stands in where there is no classifier, and where one picks a variant that
    is not `admitted`, which has an entry for each variant or none.

    An entry of `parameters` has a `name`, the `values` that it may take, and
    the `variants` that read it. Its first value is the default.

    ```mlir
    func.func @f(%n: f64) -> (index, index) {
      %size = trigon.features ["columns"] costs [0.0] -> f64 {
      ^bb0(%cost: f64):
        trigon.yield %n : f64
      }
      %variant, %bits = trigon.decide "sort" of "sort" among ["merge", "radix"]
          from(%size) -> index parameters [
            {name = "digit_bits", values = array<i64: 0, 8>,
             variants = ["radix"]}
          ] model {
        %radix = arith.constant 1 : index
        %default = arith.constant 0 : index
        trigon.yield %radix, %default : index, index
      }
      return %variant, %bits : index, index
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$family, StrArrayAttr:$variants,
                       Variadic<F64>:$features, Variadic<I1>:$admitted,
                       DictArrayAttr:$parameters);
  let results = (outs Index:$variant, Variadic<Index>:$values);
  let regions = (region SizedRegion<1>:$model);
  let assemblyFormat = [{
    $name `of` $family `among` $variants `from` `(` $features `)`
    (`admitted` `(` $admitted^ `)`)? (`->` type($values)^)?
    `parameters` $parameters `model` $model attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::SmallVector<Parameter> readParameters();
    /// The ops that give the features, each once.
    std::vector<FeaturesOp> getExtractors();
  }];
}

def Trigon_ObserveOp : Trigon_Op<"observe", [Pure]> {
  let summary = "A variant, once the call's report has been told why";
  let description = [{
    A `variant` of -1 leaves the decision to the cost model. `names` has an
    entry for each of the `features` that were seen.
  }];
  let arguments = (ins StrAttr:$decision, StrAttr:$reason, StrArrayAttr:$names,
                       Index:$variant, Variadic<F64>:$features);
  let results = (outs Index:$result);
  let assemblyFormat = [{
    $decision $variant `because` $reason `seen` $names `(` $features `)`
    attr-dict
  }];
  let hasVerifier = 1;
}

def Trigon_ForcedOp : Trigon_Op<"forced", [Pure]> {
  let summary = "Whether the caller forces a variant of `family`";
  let arguments = (ins StrAttr:$family);
  let results = (outs I1:$is_forced);
  let assemblyFormat = "$family attr-dict";
}

def Trigon_SettingOp : Trigon_Op<"setting", [Pure]> {
  let summary = "A number that the tuner has put in the context";
  let description = [{
    So one compilation serves every configuration that the tuner tries. It is -1
    if there is none of this `number`.
  }];
  let arguments = (ins I64Attr:$number);
  let results = (outs Index:$value);
  let assemblyFormat = "$number attr-dict";
}

#endif // TRIGON_DIALECT_IR_DECISIONOPS_TD
