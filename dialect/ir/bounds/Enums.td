//===- Enums.td - The enums of the bounds ------------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_BOUNDS_ENUMS_TD
#define TRIGON_DIALECT_IR_BOUNDS_ENUMS_TD

include "mlir/IR/EnumAttr.td"

def Trigon_Space : I32EnumAttr<"Space", "where a bound reasons", [
    I32EnumAttrCase<"Euclidean", 0, "euclidean">,
    I32EnumAttrCase<"InnerProduct", 1, "inner_product">,
    I32EnumAttrCase<"Metric", 2, "metric">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Refinement : I32BitEnumAttr<"Refinement",
    "a part of the search by landmarks", [
    I32BitEnumAttrCaseNone<"None", "none">,
    I32BitEnumAttrCaseBit<"Angular", 0, "angular">,
    I32BitEnumAttrCaseBit<"Product", 1, "product">,
    I32BitEnumAttrCaseBit<"Adaptation", 2, "adaptation">,
    I32BitEnumAttrCaseBit<"Remapping", 3, "remapping">,
    I32BitEnumAttrCaseBit<"Layout", 4, "layout">,
    I32BitEnumAttrCaseBit<"Teams", 5, "teams">,
    I32BitEnumAttrCaseBit<"PartialFilter", 6, "partial_filter">,
    I32BitEnumAttrCaseBit<"Placement", 7, "placement">]> {
  let cppNamespace = "::trigon";
  let separator = "|";
}

#endif // TRIGON_DIALECT_IR_BOUNDS_ENUMS_TD
