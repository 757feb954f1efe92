//===- TrigonBase.td - The dialect, its enums and types ----*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_TRIGONBASE_TD
#define TRIGON_DIALECT_IR_TRIGONBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Trigon_Dialect : Dialect {
  let name = "trigon";
  let cppNamespace = "::trigon";
  let summary = "Distance, selection and traversal, exact whichever way they run";
  let description = [{
    Every op ranks values in one order: NaN of either sign is above +inf, -0
    equals +0, and a tie goes to the lower index. Integers are signed, apart
    from `i1`. The ops that compute are pure; their preconditions are separate
    `trigon.check` ops.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type,
                   ::mlir::DialectAsmPrinter &printer) const override;

  private:
    void registerBounds();
    static ::mlir::OptionalParseResult
    parseBoundType(::mlir::AsmParser &parser, ::llvm::StringRef *mnemonic,
                   ::mlir::Type &type);
    static ::mlir::LogicalResult printBoundType(::mlir::Type type,
                                                ::mlir::AsmPrinter &printer);
    void registerDecisions();
    void registerForests();
    static ::mlir::OptionalParseResult
    parseForestType(::mlir::AsmParser &parser, ::mlir::Type &type);
    static ::mlir::LogicalResult printForestType(::mlir::Type type,
                                                 ::mlir::AsmPrinter &printer);
    void registerGraphs();
    static ::mlir::OptionalParseResult
    parseGraphType(::mlir::AsmParser &parser, ::mlir::Type &type);
    static ::mlir::LogicalResult printGraphType(::mlir::Type type,
                                                ::mlir::AsmPrinter &printer);
  }];
}

def Trigon_Metric : I32EnumAttr<"Metric", "what scores a pair of rows", [
    I32EnumAttrCase<"Custom", 0, "custom">,
    I32EnumAttrCase<"L2", 1, "l2">,
    I32EnumAttrCase<"SquaredL2", 2, "sq_l2">,
    I32EnumAttrCase<"L1", 3, "l1">,
    I32EnumAttrCase<"LInf", 4, "linf">,
    I32EnumAttrCase<"Cosine", 5, "cosine">,
    I32EnumAttrCase<"Hamming", 6, "hamming">,
    I32EnumAttrCase<"BitHamming", 7, "bit_hamming">,
    I32EnumAttrCase<"Haversine", 8, "haversine">,
    I32EnumAttrCase<"Dot", 9, "dot">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Direction : I32EnumAttr<"Direction", "which end of the order is best", [
    I32EnumAttrCase<"Smallest", 0, "smallest">,
    I32EnumAttrCase<"Largest", 1, "largest">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Combiner : I32EnumAttr<"Combiner", "how values are reduced", [
    I32EnumAttrCase<"Sum", 0, "sum">,
    I32EnumAttrCase<"Min", 1, "min">,
    I32EnumAttrCase<"Max", 2, "max">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Consumer : I32EnumAttr<"Consumer", "what becomes of a row's scores", [
    I32EnumAttrCase<"Smallest", 0, "smallest">,
    I32EnumAttrCase<"Largest", 1, "largest">,
    I32EnumAttrCase<"Sum", 2, "sum">,
    I32EnumAttrCase<"Min", 3, "min">,
    I32EnumAttrCase<"Max", 4, "max">,
    I32EnumAttrCase<"Count", 5, "count">,
    I32EnumAttrCase<"Fill", 6, "fill">,
    I32EnumAttrCase<"Store", 7, "store">]> {
  let cppNamespace = "::trigon";
}

def Trigon_SelectMethod : I32EnumAttr<"SelectMethod", "how a selection runs", [
    I32EnumAttrCase<"Stream", 0, "stream">,
    I32EnumAttrCase<"Radix", 1, "radix">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Technique : I32BitEnumAttr<"Technique",
    "a part of the GPU's radix selection", [
    I32BitEnumAttrCaseNone<"None", "none">,
    I32BitEnumAttrCaseBit<"Hierarchy", 0, "hierarchy">,
    I32BitEnumAttrCaseBit<"Buffer", 1, "buffer">,
    I32BitEnumAttrCaseBit<"Rescheduling", 2, "rescheduling">,
    I32BitEnumAttrCaseBit<"Padding", 3, "padding">,
    I32BitEnumAttrCaseBit<"Scaling", 4, "scaling">,
    I32BitEnumAttrCaseBit<"Fusion", 5, "fusion">]> {
  let cppNamespace = "::trigon";
}

def Trigon_Encoding : I32EnumAttr<"Encoding", "how packed points are held", [
    I32EnumAttrCase<"Exact", 0, "exact">,
    I32EnumAttrCase<"Float", 1, "float">,
    I32EnumAttrCase<"Int8", 2, "int8">]> {
  let cppNamespace = "::trigon";
}

def Trigon_HandleTrait : NativeTypeTrait<"HandleTrait"> {
  let cppNamespace = "::trigon";
}

// The address of counted bytes, whose layout only a target's kernels know.
class Trigon_HandleType<string name, string typeMnemonic>
    : TypeDef<Trigon_Dialect, name,
              [Trigon_HandleTrait]> {
  let mnemonic = typeMnemonic;
}
def Trigon_Handle : Type<CPred<"::trigon::isHandle($_self)">, "handle">;

def Trigon_Element : AnyTypeOf<[AnySignlessInteger, F16, BF16, F32, F64]>;
def Trigon_Array : AnyTypeOf<[RankedTensorOf<[Trigon_Element]>,
                              MemRefOf<[Trigon_Element]>],
                             "ranked tensor or memref", "::mlir::ShapedType">;

class Trigon_Op<string mnemonic, list<Trait> traits = []>
    : Op<Trigon_Dialect, mnemonic, traits>;

// An op in destination style. On tensors it is pure, and its `outs` only give
// the results' shapes; on memrefs it overwrites them. It never reads them.
class Trigon_ArrayOp<string mnemonic, list<Trait> traits = []>
    : Trigon_Op<mnemonic, traits # [DestinationStyleOpInterface,
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasVerifier = 1;
  code commonDeclarations = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getOutsMutable();
    }
  }];
  let extraClassDeclaration = commonDeclarations;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance>
            &effects) {
      getArrayOpEffects(*this, effects);
    }
  }];
  string outsFormat = [{
    `outs` `(` $outs `:` type($outs) `)` ``
    custom<TiedResults>(ref(type($outs)), type($results))
  }];
}

// An op that makes a handle. On tensors it is pure; on memrefs it allocates.
class Trigon_PreparationOp<string mnemonic, list<Trait> traits = []>
    : Trigon_Op<mnemonic, traits #
          [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let hasVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance>
            &effects) {
      getPreparationEffects(*this, effects);
    }
  }];
}

def Trigon_BoundTrait : NativeOpTrait<"BoundTrait"> {
  let cppNamespace = "::trigon";
}

// An op in the `bounds` of a search, whose operands are the host's. The kernel
// of the search reads it; its result is only yielded, so that it is not dead.
class Trigon_BoundOp<string mnemonic, list<Trait> traits = []>
    : Trigon_Op<mnemonic, traits # [HasParent<"SearchOp">, Trigon_BoundTrait,
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let results = (outs NoneType:$token);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance>
            &effects) {
      getPreparationEffects(*this, effects);
    }
  }];
}

#endif // TRIGON_DIALECT_IR_TRIGONBASE_TD
