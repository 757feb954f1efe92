//===- GraphOps.td - Graphs and vertex programs ------------*- tablegen -*-===//

#ifndef TRIGON_DIALECT_IR_GRAPHOPS_TD
#define TRIGON_DIALECT_IR_GRAPHOPS_TD

include "trigon/dialect/ir/GraphEnums.td"
include "trigon/dialect/ir/TrigonBase.td"

def Trigon_GraphType : Trigon_HandleType<"Digraph", "graph"> {
  let summary = "a graph with the type of its weights, and its layout";
  let description = [{
    Weights are `f32`, `f64` or `i64`. A layout may have `none`, if no kernel
    reads them. Loops and parallel edges are kept.

    ```mlir
    func.func private @f(!trigon.graph<f32>, !trigon.graph<none, slices>)
    ```
  }];
  let parameters = (ins "::mlir::Type":$weights,
      DefaultValuedParameter<"::trigon::GraphLayout",
                             "::trigon::GraphLayout::Any">:$layout);
  let assemblyFormat = "`<` $weights (`,` $layout^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool hasWeights() const { return !::mlir::isa<::mlir::NoneType>(getWeights()); }
    bool isArranged() const { return getLayout() != GraphLayout::Any; }
  }];
}

def Trigon_PlainGraph : ConfinedType<Trigon_GraphType,
    [CPred<"!::mlir::cast<::trigon::DigraphType>($_self).isArranged()">],
    "a graph with no layout", "::trigon::DigraphType">;

def Trigon_GraphOp : Trigon_PreparationOp<"graph"> {
  let summary = "A directed graph, from the ends and the weights of its edges";
  let description = [{The ends are `i64`, and must be below `vertices`.}];
  let arguments = (ins Trigon_Array:$sources, Trigon_Array:$targets,
                       Trigon_Array:$weights, Index:$vertices);
  let results = (outs Trigon_PlainGraph:$graph);
  let assemblyFormat = [{
    $vertices `edges` `(` $sources `,` $targets `,` $weights `:` type($sources)
    `,` type($targets) `,` type($weights) `)` attr-dict `->`
    qualified(type($graph))
  }];
}

def Trigon_ViewOp : Trigon_Op<"view", [NoMemoryEffect,
    AllTypesMatch<["graph", "view"]>]> {
  let summary = "A graph with each edge reversed, or with its reverse added";
  let arguments = (ins UnitAttr:$is_undirected, Trigon_PlainGraph:$graph);
  let results = (outs Trigon_PlainGraph:$view);
  let assemblyFormat = [{
    (`undirected` $is_undirected^) : (`reversed`)? $graph attr-dict `:`
    qualified(type($graph))
  }];
}

def Trigon_ArrangeOp : Trigon_Op<"arrange", [NoMemoryEffect]> {
  let summary = "A graph in a layout, which it builds once and keeps";
  let description = [{
    A `shard_size` is at most 4,096. If it is absent or zero, it is chosen from
    the graph and the device.
  }];
  let arguments = (ins Trigon_PlainGraph:$graph, Optional<Index>:$shard_size);
  let results = (outs Trigon_GraphType:$arranged);
  let assemblyFormat = [{
    $graph (`shard_size` $shard_size^)? attr-dict `:` qualified(type($graph))
    `->` qualified(type($arranged))
  }];
  let hasVerifier = 1;
}

def Trigon_PropertyOp : Trigon_Op<"property", [NoMemoryEffect]> {
  let summary = "What a graph knows of itself";
  let description = [{
    Counts are `index`. `symmetric` is an `i1` that is true only if each edge
    has its reverse. The range of the weights is NaN if one is NaN.
  }];
  let arguments = (ins Trigon_GraphProperty:$kind, Trigon_PlainGraph:$graph);
  let results = (outs AnyType:$value);
  let builders = [OpBuilder<(ins "GraphProperty":$kind, "::mlir::Value":$graph)>];
  let assemblyFormat = [{
    $kind $graph attr-dict `:` qualified(type($graph)) `->` type($value)
  }];
  let hasVerifier = 1;
}

def Trigon_TabulateOp : Trigon_ArrayOp<"tabulate"> {
  let summary = "Each vertex's out-degree as `i64`, or each edge's weight";
  let arguments = (ins UnitAttr:$gives_weights, Trigon_GraphType:$graph,
                       Trigon_Array:$outs);
  let assemblyFormat = [{
    (`weights` $gives_weights^) : (`degrees`)? $graph `:`
    qualified(type($graph))
  }] # outsFormat # "attr-dict";
}

def Trigon_AggregateOp : Trigon_ArrayOp<"aggregate",
    [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "Combines a message from each incoming edge of each vertex";
  let description = [{
    The result, and each array of `sent` and `own`, is `[vertices]` or
    `[vertices, channels]`. For one channel of one edge, `message` takes the
    source's elements of `sent`, the target's of `own`, and the weight. It
    yields `f32`, `f64`, `i32` or `i64`. `apply` takes the combined messages, or
    the combiner's identity if there are none, and the indices of the result's
    element. Floats are summed in `f64`, in an order that the layout fixes; in
    `shards` and `windows`, in any order. `lanes` fixes how many threads of a GPU
    share a vertex.

    ```mlir
    func.func @f(%g: !trigon.graph<f32>, %x: tensor<?xf32>,
        %init: tensor<?xf32>) {
      %r = trigon.aggregate sum %g : !trigon.graph<f32>
          sent(%x : tensor<?xf32>) outs(%init : tensor<?xf32>) {
      ^bb0(%source: f32, %weight: f32):
        %m = arith.mulf %source, %weight : f32
        trigon.yield %m : f32
      } apply {
      ^bb0(%total: f32, %vertex: index):
        trigon.yield %total : f32
      }
      return
    }
    ```
  }];
  let arguments = (ins Trigon_Combiner:$combiner, Trigon_GraphType:$graph,
      Variadic<Trigon_Array>:$sent, Variadic<Trigon_Array>:$own,
      Trigon_Array:$outs,
      OptionalAttr<ConfinedAttr<I64Attr, [IntPowerOf2, IntMaxValue<32>]>>:$lanes);
  let regions = (region SizedRegion<1>:$message, SizedRegion<1>:$apply);
  let assemblyFormat = [{
    $combiner $graph `:` qualified(type($graph))
    (`sent` `(` $sent^ `:` type($sent) `)`)?
    (`own` `(` $own^ `:` type($own) `)`)?
  }] # outsFormat # "$message `apply` $apply attr-dict";
  let extraClassDeclaration = commonDeclarations # [{
    ::mlir::BlockArgument getWeight() { return getMessage().getArguments().back(); }
    ::mlir::Type getMessageType() { return getApply().getArgument(0).getType(); }
  }];
}

def Trigon_RelaxOp : Trigon_ArrayOp<"relax",
    [AttrSizedOperandSegments, RecursiveMemoryEffects]> {
  let summary = "Sends messages from changed vertices until none changes";
  let description = [{
    In each round the vertices that changed in the last one, at first those that
    are `active`, send `message` of their value, the edge's weight, its source
    and its target. Each vertex keeps the best of its value and what it got. The
    call fails if round number `vertices` changes anything. Values are `f32`,
    `f64`, `i32` or `i64`. A second result, of `i64`, gives the parents.

    A schedule other than `rounds` needs a message that is monotone and never
    better than its value. `levels` also needs one that depends on nothing else,
    and equal active values; `union_find` the identity, a symmetric graph and no
    mask. With a schedule the graph has a layout, and there are no parents.

    The width of a bucket steers itself. `delta`, unless zero, is the least
    number of edges that it aims to give each bucket.
  }];
  let arguments = (ins Trigon_Direction:$direction, Trigon_GraphType:$graph,
      Trigon_Array:$state, Optional<Trigon_Array>:$active,
      Variadic<Trigon_Array>:$outs,
      OptionalAttr<Trigon_RelaxSchedule>:$schedule, Optional<Index>:$delta);
  let regions = (region SizedRegion<1>:$message);
  let assemblyFormat = [{
    $direction (`by` $schedule^)? (`delta` $delta^)?
    $graph `:` qualified(type($graph))
    `ins` `(` $state `:` type($state) `)`
    (`active` `(` $active^ `:` type($active) `)`)?
  }] # outsFormat # "$message attr-dict";
  let extraClassDeclaration = commonDeclarations # [{
    ::mlir::BlockArgument getValue() { return getMessage().getArgument(0); }
    ::mlir::BlockArgument getWeight() { return getMessage().getArgument(1); }
    /// Whether the message reads the numbers of its edge's ends.
    bool readsEnds();
  }];
}

#endif // TRIGON_DIALECT_IR_GRAPHOPS_TD
