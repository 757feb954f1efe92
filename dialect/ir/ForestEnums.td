//===- ForestEnums.td - Layouts and strategies -------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_FORESTENUMS_TD
#define TRIGON_DIALECT_IR_FORESTENUMS_TD

include "mlir/IR/EnumAttr.td"

def Trigon_ForestLayout : I32EnumAttr<"ForestLayout", "how trees are held", [
    I32EnumAttrCase<"Any", 0, "any">,
    I32EnumAttrCase<"Nodes", 1, "nodes">,
    I32EnumAttrCase<"Ranks", 2, "ranks">,
    I32EnumAttrCase<"Contiguous", 3, "contiguous">,
    I32EnumAttrCase<"Interleaved", 4, "interleaved">]> {
  let cppNamespace = "::trigon";
}

def Trigon_ForestProperty : I32EnumAttr<"ForestProperty", "a number of a forest", [
    I32EnumAttrCase<"Features", 0, "features">,
    I32EnumAttrCase<"Trees", 1, "trees">,
    I32EnumAttrCase<"Rounds", 2, "rounds">,
    I32EnumAttrCase<"Outputs", 3, "outputs">,
    I32EnumAttrCase<"Sums", 4, "sums">,
    I32EnumAttrCase<"Kind", 5, "kind">,
    I32EnumAttrCase<"Depth", 6, "depth">]> {
  let cppNamespace = "::trigon";
}

def Trigon_ForestStrategy : I32EnumAttr<"ForestStrategy", "how rows meet trees", [
    I32EnumAttrCase<"Walk", 0, "walk">,
    I32EnumAttrCase<"Ranked", 1, "ranked">,
    I32EnumAttrCase<"Direct", 2, "direct">,
    I32EnumAttrCase<"SharedData", 3, "shared_data">,
    I32EnumAttrCase<"SharedForest", 4, "shared_forest">,
    I32EnumAttrCase<"SplitForest", 5, "split_forest">]> {
  let cppNamespace = "::trigon";
}

def Trigon_ForestKind : I32EnumAttr<"ForestKind", "what a kernel must handle", [
    I32EnumAttrCase<"Numeric", 0, "numeric">,
    I32EnumAttrCase<"Categorical", 1, "categorical">,
    I32EnumAttrCase<"Linear", 2, "linear">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Prediction : I32EnumAttr<"Prediction", "what a forest gives", [
    I32EnumAttrCase<"Values", 0, "values">,
    I32EnumAttrCase<"Raw", 1, "raw">,
    I32EnumAttrCase<"Leaves", 2, "leaves">]> {
  let cppNamespace = "::trigon";
}

#endif // TRIGON_DIALECT_IR_FORESTENUMS_TD
