//===- ExecutionOps.td - Checks, choices and memory --------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_EXECUTIONOPS_TD
#define TRIGON_DIALECT_IR_EXECUTIONOPS_TD

include "trigon/dialect/ir/TrigonBase.td"

def Trigon_CheckOp : Trigon_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call, with its source location, unless true";
  let description = [{
    Each `{}` in the message stands for the next of at most three values. On
    the host the function returns at once. In a kernel the fault is recorded
    and execution goes on, and on a GPU later kernels run too, so the code
    after a check inside a region must be safe without it.
  }];
  let arguments = (ins I1:$condition, StrAttr:$message,
                       Variadic<AnyTypeOf<[Index, I64]>>:$values);
  let assemblyFormat = [{
    $condition `,` $message (`(` $values^ `:` type($values) `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Trigon_ChoiceOp : Trigon_Op<"choice", [RecursiveMemoryEffects,
    NoRegionArguments]> {
  let summary = "Several ways to compute the same bits";
  let description = [{
    Runs one variant: the one that the caller forces for this family, if it is
    here, and else number `preferred`. `declined` gives, for each variant of
    the family that is absent, the reason. A family whose name starts with an
    underscore is the compiler's own: it is not offered to the caller.

    ```mlir
    func.func @f(%rule: index, %one: tensor<?xf32>, %same: tensor<?xf32>) {
      %r = trigon.choice "search" prefer %rule -> tensor<?xf32>
      variant "plain" { trigon.yield %one : tensor<?xf32> }
      variant "dense" { trigon.yield %same : tensor<?xf32> }
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$family, Index:$preferred, StrArrayAttr:$names,
                       OptionalAttr<DictionaryAttr>:$declined);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region VariadicRegion<SizedRegion<1>>:$variants);
  let assemblyFormat = [{
    $family `prefer` $preferred (`->` type($results)^)?
    (`declined` $declined^)? `` custom<Variants>($names, $variants) attr-dict
  }];
  let hasVerifier = 1;
}

def Trigon_DispatchOp : Trigon_Op<"dispatch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A choice whose variants are units of compilation";
  let description = [{
    Calls one of `units` through its slot. `site` numbers the choices of a
    function from zero.
  }];
  let arguments = (ins StrAttr:$family, I64Attr:$site, Index:$preferred,
                       StrArrayAttr:$names, FlatSymbolRefArrayAttr:$units,
                       OptionalAttr<DictionaryAttr>:$declined,
                       Variadic<AnyType>:$arguments);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $family `site` $site `prefer` $preferred $names `=` $units
    `(` $arguments `)` (`declined` $declined^)? attr-dict `:`
    functional-type($arguments, $results)
  }];
}

def Trigon_Counted : AnyTypeOf<[AnyMemRef, Trigon_Handle]>;

def Trigon_AllocOp : Trigon_Op<"alloc"> {
  let summary = "A buffer from the context's pool, with one reference";
  let description = [{
    Memory space 1 is the device's. If there is no room the call fails, and the
    context frees all that the call held. A handle has one size, in
    bytes.
  }];
  let arguments = (ins Variadic<Index>:$dynamic_sizes);
  let results = (outs Res<Trigon_Counted, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "`(` $dynamic_sizes `)` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def Trigon_AddressOp : Trigon_Op<"address", [Pure]> {
  let summary = "The address of a buffer's first byte, for a kernel";
  let arguments = (ins Trigon_Counted:$buffer);
  let results = (outs AnyType:$address);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `->` type($address)";
}

def Trigon_RetainOp : Trigon_Op<"retain"> {
  let summary = "Adds a reference";
  let arguments = (ins Trigon_Counted:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def Trigon_ReleaseOp : Trigon_Op<"release"> {
  let summary = "Drops a reference; the last returns the buffer to the pool";
  let arguments = (ins Trigon_Counted:$buffer);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def Trigon_ReadBackOp : Trigon_Op<"read_back", [
    TypesMatchWith<"the result is an element", "buffer", "result",
                   "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">
  ]> {
  let summary = "Waits for the device, and reads one element of its memory";
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$buffer,
                       Variadic<Index>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer `[` $indices `]` attr-dict `:` type($buffer)";
  let hasVerifier = 1;
}

def Trigon_ContextOp : Trigon_Op<"context", [Pure]> {
  let summary = "The address of the running call's context";
  let results = (outs AnyType:$context);
  let assemblyFormat = "attr-dict `:` type($context)";
}

def Trigon_BailOp : Trigon_Op<"bail", [MemoryEffects<[MemWrite]>]> {
  let summary = "Leaves the unit if a runtime service has failed the call";
  let arguments = (ins I1:$failed);
  let assemblyFormat = "`if` $failed attr-dict";
}

def Trigon_ScratchOp : Trigon_Op<"scratch", [MemoryEffects<[MemAlloc]>]> {
  let summary = "Memory of the worker that runs this `scf.forall` iteration";
  let description = [{
    A loop has at most one, whose size is defined outside it. The contents do
    not outlive the iteration.
  }];
  let arguments = (ins Index:$bytes);
  let results = (outs AnyType:$address);
  let assemblyFormat = "$bytes attr-dict `:` type($address)";
}

#endif // TRIGON_DIALECT_IR_EXECUTIONOPS_TD
