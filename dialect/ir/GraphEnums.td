//===- GraphEnums.td - Layouts and schedules ---------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_GRAPHENUMS_TD
#define TRIGON_DIALECT_IR_GRAPHENUMS_TD

include "mlir/IR/EnumAttr.td"

def Trigon_GraphLayout : I32EnumAttr<"GraphLayout", "how edges are held", [
    I32EnumAttrCase<"Any", 0, "any">,
    I32EnumAttrCase<"Out", 1, "out">,
    I32EnumAttrCase<"In", 2, "in">,
    I32EnumAttrCase<"Both", 3, "both">,
    I32EnumAttrCase<"Links", 4, "links">,
    I32EnumAttrCase<"Slices", 5, "slices">,
    I32EnumAttrCase<"Shards", 6, "shards">,
    I32EnumAttrCase<"Windows", 7, "windows">]> {
  let cppNamespace = "::trigon";
}

def Trigon_GraphProperty : I32EnumAttr<"GraphProperty", "a number of a graph", [
    I32EnumAttrCase<"Vertices", 0, "vertices">,
    I32EnumAttrCase<"Edges", 1, "edges">,
    I32EnumAttrCase<"Symmetric", 2, "symmetric">,
    I32EnumAttrCase<"LeastWeight", 3, "least_weight">,
    I32EnumAttrCase<"GreatestWeight", 4, "greatest_weight">]> {
  let cppNamespace = "::trigon";
}

def Trigon_RelaxSchedule : I32EnumAttr<"RelaxSchedule", "the order of work", [
    I32EnumAttrCase<"Rounds", 0, "rounds">,
    I32EnumAttrCase<"Buckets", 1, "buckets">,
    I32EnumAttrCase<"Levels", 2, "levels">,
    I32EnumAttrCase<"UnionFind", 3, "union_find">]> {
  let cppNamespace = "::trigon";
}

#endif // TRIGON_DIALECT_IR_GRAPHENUMS_TD
