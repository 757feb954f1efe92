//===- Passes.td - From meaning to units of compilation ----*- tablegen -*-===//

#ifndef TRIGON_PASSES_PASSES_TD
#define TRIGON_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

class Trigon_Pass<string name> : Pass<"trigon-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::func::FuncDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

class GpuOption<string meaning> : Option<"gpu", "gpu", "bool", "false", meaning>;

def RaisePass : Trigon_Pass<"raise"> {
  let summary = "Finds distances and selections in other dialects' code";
  let description = [{
    Takes any module. Turns the distances, inner products, argmins, top-ks and
    sorts of `linalg`, of loop nests over memrefs, of StableHLO and of
    torch-mlir into Trigon's ops, with the loops around them. It changes no
    other op, and without `inexact` no bit.

    Each rewrite gets a remark, and so does each near miss: another user of the
    distances, an unusual initial value, buffers that may alias, a store that
    orders the turns of a nest.
  }];
  let options = [
    Option<"inexact", "inexact", "bool", "false",
           "Allow other rounding, and so other ties, and another order of NaN">,
    Option<"distinctArguments", "distinct-arguments", "bool", "false",
           "Take it that no two memref arguments overlap">,
    Option<"whole", "whole", "bool", "false",
           "Raise every op, or fail. Memref arguments become tensors, and "
           "those that are written become further results">
  ];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::affine::AffineDialect",
    "::mlir::bufferization::BufferizationDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect"
  ];
}

def OutlinePass : Trigon_Pass<"outline"> {
  let summary = "Moves the Trigon ops of a host's functions into their own";
  let description = [{
    Takes any module. Each run of Trigon's ops, with the loops that hold nothing
    else, becomes a private function with the attribute `trigon.outlined`, which
    the planning passes can take whole. Sizes and constants are copied into it.
    A run ends at an op of the host that uses it, or that may have an effect.
  }];
}

def ToUpstreamPass : Trigon_Pass<"to-upstream"> {
  let summary = "Lowers Trigon's ops to upstream dialects, with no runtime";
  let description = [{
    Takes any module. The ops on tensors become sequential loops of `scf`,
    `arith`, `math`, `tensor`, `memref`, `vector`, `bufferization` and `cf`. A
    failed check is a `cf.assert`. Distances and selections keep their bits, but
    nothing is pruned. Functions from `trigon-outline` are first fused, so that
    no matrix of distances is stored, and afterwards inlined again.

    Gives an error for the ops of graphs and forests, and for planned ops.
  }];
  let dependentDialects = [
    "::trigon::TrigonDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::memref::MemRefDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def NormalizePass : Trigon_Pass<"normalize"> {
  let summary = "Inlines calls, and refuses what cannot be compiled";
  let description = [{
    Needs a module of `func.func`. Inlines every call, so that fusion sees each
    producer with its consumers, and erases the private functions. Tensor
    constants, `tensor.splat`, `tensor.from_elements`, `tensor.generate` and
    `tensor.cast` become maps.

    Gives a located error for recursion, for a call without a body, for an op
    that no later pass lowers, for an op in a region that cannot hold it, and
    for a read of `tensor.empty`.
  }];
}

def FusePass : Trigon_Pass<"fuse"> {
  let summary = "Computes arrays where they are read, so none is m x n";
  let description = [{
    Needs the output of `trigon-normalize`. Selections, reductions and
    compactions become `trigon.sweep`. A map is inlined where it is read if it
    only moves or converts elements, if it is a lazy matrix (it reads a distance
    or outranks its inputs), or if one consumer reads each element once. A
    sweep or a map that reads a distance at its own row and column becomes
    `trigon.search`; any other read evaluates the metric's formula on the spot.
    A float reduction of a broadcast over two arrays' rows is such a distance.
    A branch that picks a distance gets a copy of its readers in each arm.
    Inside a formula or a comparator no array is left. A sort without a
    comparator that is read only near one end of its rows becomes a selection.

    This is legal because maps and distances are pure and the formula has one
    order of evaluation. A metric with checks still scores every pair.

    Declines, and stores the array, if it has a use other than `tensor.extract`
    and `tensor.dim`, or if inlining would repeat its work. A stored distance
    gets a remark.
  }];
}

def PlanSearchPass : Trigon_Pass<"plan-search"> {
  let summary = "Offers each search in every variant that is sound for it";
  let description = [{
    Needs `trigon.search` on tensors. First proves what its formula is: a
    built-in metric that is written out gets that name, and a Minkowski form or
    an author's promise gives a `trigon.geometry`. Then gives it a threshold:
    the least score is a selection with k = 1, the sum of a predicate is a
    count, a predicate that implies `distance <= r` gives `limit(r)`, and any
    other score that is monotone in the distance gives a `trigon.window`. Last,
    wraps it in a `trigon.choice` of the variants that these facts allow. The
    count and the fill of one `within` share the choice and its preparation.

    This is legal because a bound only drops pairs that the consumer would not
    keep, and the rest are scored by the exact formula.

    Declines every bound if the formula is not known, if the score is not
    monotone, if the distances are the result, or if a region can fault; `dense`
    then scores every pair in tiles. Each refusal gets a remark.
  }];
  let options = [
    GpuOption<"Offer only the variants that the GPU has">,
    ListOption<"variants", "variants", "std::string",
               "Offer only these beside `plain`, for a smaller library">,
    ListOption<"without", "without", "std::string",
               "Refinements of `landmarks` to leave out, for an ablation">
  ];
}

def CarrySumsPass : Trigon_Pass<"carry-sums"> {
  let summary = "Updates a sum by label from the rows whose label has changed";
  let description = [{
    Needs fused code on tensors. For a `trigon.group_sum` in a loop whose rows
    stay and whose labels change, the loop carries the last labels, sums and
    counts, and `trigon.regroup` brings them up to date. The histogram of a mean
    shares that.

    This is legal because integers wrap, and because floats take this way only
    if `trigon.adds_exactly` has shown, in the first turn, that no sum of them
    is rounded. Declines, with a remark, if the rows change.
  }];
}

def CarryBoundsPass : Trigon_Pass<"carry-bounds"> {
  let summary = "Lets a search in a loop start from what earlier turns found";
  let description = [{
    Needs the output of `trigon-plan-search`. A search in an `scf.for` or an
    `scf.while` whose queries or points move gets one more variant, `carried`.
    Its state, which is the last positions and the bounds that held there,
    becomes part of the loop's `iter_args`. An equal search before the loop
    starts that state, and one after it uses it.

    This is legal because of the triangle inequality: a distance changes by no
    more than its two rows have moved, and that is measured, never assumed.

    Declines, with a remark, if no bound suits the search, if its formula
    changes, or if no strategy serves its consumer and its metric.
  }];
  let options = [GpuOption<"Offer only the variants that the GPU has">];
}

def SharePreparationPass : Trigon_Pass<"share-preparation"> {
  let summary = "Does fixed work once: before a loop, or when it is bound";
  let description = [{
    Needs planned searches on tensors. Finds the work in a loop that does not
    depend on what the loop carries, and moves it before the loop, under the
    condition that there is a first turn. Likewise, the work on arguments marked
    `trigon.bound` moves to a function of its own, whose results the function
    takes in their place. The mark is a number, and lower ones are bound first.

    A choice or a branch whose selector is fixed gets a twin, which holds the
    fixed part of each way, so only the variant that will run is prepared. A
    `trigon.hint` becomes its typical value if that lets work be shared, and
    else the actual one.

    This is legal because the ops are pure, and go with the checks before them.
    A check moves only if it is sure to run; else its condition guards the work
    that moves, and then only the preparation of a search does.

    Declines, with a remark, a choice whose selector moves, and one that may not
    run and follows a check of each element.
  }];
  let options = [
    ListOption<"bind", "bind", "std::string", "The arguments to bind, by name">
  ];
}

class TechniqueOption<string name, string meaning>
    : Option<name, name, "bool", "true", meaning>;

def PlanTraversalPass : Trigon_Pass<"plan-traversal"> {
  let summary = "Gives each vertex program its layouts and its schedules";
  let description = [{
    Needs fused code on tensors. Wraps `trigon.aggregate` and `trigon.relax` in
    a choice of `csr`, `frontier` and, on a GPU, `shards` and `windows`. Each
    variant arranges the graph, without weights if the message reads none.
    Parents become a second relaxation and an aggregate.

    `frontier` leaves rounds only if the message is proved monotone and never
    better than its input, under conditions on the weights and the active values
    that are tested at run time. Each schedule, and each refusal, gets a remark.
  }];
  let options = [
    GpuOption<"plan for a GPU">,
    Option<"lanes", "lanes", "unsigned", "0",
           "the threads of a GPU that share a vertex in `csr`">,
    Option<"shardSize", "shard-size", "unsigned", "0",
           "the vertices of a shard">,
  ];
}

def PlanForestPass : Trigon_Pass<"plan-forest"> {
  let summary = "Offers each prediction in every strategy of the target";
  let description = [{
    Each variant lays the forest out, and has a kernel for each kind of model, of
    which only the one that runs is compiled. `trigon.advise` picks the variant.
  }];
  let options = [
    GpuOption<"plan for a GPU">,
    TechniqueOption<"nodes", "on a GPU, put each node's likelier child first">,
    TechniqueOption<"trees", "on a GPU, put similar trees side by side">,
  ];
}

def ClassifyPass : Trigon_Pass<"classify"> {
  let summary = "Turns each decision into its classifier, as ordinary IR";
  let description = [{
    Replaces a `trigon.decide` with nested `scf.if`s, one for each test of the
    tree that the profile has for it. A feature is extracted in the branch that
    first tests it, and if that takes a kernel, in a unit that is compiled only
    when it is reached. A test that constant sizes settle leaves only its
    branch, and a decision that they settle is a constant, with a remark.

    This is legal whatever the profile holds, because every variant gives the
    same bits. The cost model stands in for a variant that is not offered or not
    admitted and for a test of an unknown feature, and a parameter's default for
    a value that it may not take.

    Without a classifier, and when the caller forces the family, the cost model
    decides.
  }];
  let options = [
    Option<"profile", "profile", "std::string", "",
           "The file that holds the classifiers">,
    Option<"probe", "probe", "std::string", "",
           "The decision that is left to the tuner's settings">,
    Option<"isFinal", "final", "bool", "false",
           "No caller will force a variant, so a choice that sizes settle "
           "keeps only its own">
  ];
}

def PlanSelectPass : Trigon_Pass<"plan-select"> {
  let summary = "Offers each selection and sort in every method that fits it";
  let description = [{
    Needs fused code on tensors. Wraps a selecting sweep in a `trigon.choice` of
    `stream` and `radix`, and a sort in one of `merge` (on a GPU, `warpsort`) and
    `radix`. An option that is turned off goes into `without` on the GPU's radix
    selection, for an ablation.

    This is legal because ties go by index, so every method gives the same bits.

    Declines a radix sort if there is a comparator, with a remark, and leaves an
    op that already has a method.
  }];
  let options = [
    GpuOption<"Offer the methods that the GPU has">,
    TechniqueOption<"hierarchy", "Gather atomics in shared memory first">,
    TechniqueOption<"buffer", "Write candidates through a buffer">,
    TechniqueOption<"rescheduling", "Let one launch cover all the rows">,
    TechniqueOption<"padding", "Align the loads of ragged rows">,
    TechniqueOption<"scaling", "Spread clustered keys over the digits">,
    TechniqueOption<"fusion", "Fuse passes, to read the input less often">
  ];
}

def ExpandMetricsPass : Trigon_Pass<"expand-metrics"> {
  let summary = "Spells out the formula of each built-in metric";
  let description = [{
    Needs `trigon.search` on tensors. Gives it the formula that fusion inlines
    for the same metric, so a distance has the same bits wherever it is
    computed, and emitters need know no metric. Declines a search that has a
    formula.
  }];
}

def KeepOnDevicePass : Trigon_Pass<"keep-on-device"> {
  let summary = "Reads a scalar in the kernels that use it, not on the host";
  let description = [{
    Needs fused code on tensors. A `tensor.extract` on the host, with the scalar
    code after it, is cloned into the regions that use it, which saves a wait
    for the device. This is legal because tensors are immutable and the code is
    pure. Declines if the host needs the value too.
  }];
}

def AssignBuffersPass : Trigon_Pass<"assign-buffers"> {
  let summary = "Turns tensors into reference-counted buffers";
  let description = [{
    Needs fused code on tensors. Each op in destination style gets a fresh
    `trigon.alloc`, and each reference is released after its last use, or handed
    on to a loop, a branch's result or the caller. Arguments are borrowed.

    This is legal because a buffer is written once, before any read, so values
    can share it and nothing is ever copied. It never declines.
  }];
  let options = [GpuOption<"Put arrays in the device's memory">];
}

def PrintAutomatonPass : Trigon_Pass<"print-automaton"> {
  let summary = "Prints which calls can follow which";
  let description = [{
    The probabilistic calling automaton of Zhao, Wu, Zhou, Ding, Sun, Shen and
    Wu (OOPSLA 2014), without its weights. Each function has an entry node and a
    return node, each `func.call` a node, and each `trigon.choice` or
    `trigon.dispatch` a v-node with its variants as targets. An edge leads to
    each node that can come next with no call between, through any op with
    region control flow. It changes nothing.
  }];
  let options = [
    Option<"dot", "dot", "bool", "false", "Print it for Graphviz">
  ];
}

def OutlineVariantsPass : Trigon_Pass<"outline-variants"> {
  let summary = "Makes each variant of a choice a unit of compilation";
  let description = [{
    Moves each region of a `trigon.choice` to a private function, and calls them
    through `trigon.dispatch`, so that the JIT compiles only the variants that
    run. Constants are cloned, and other captured values become borrowed
    arguments. Equal variants share a function. It never declines.
  }];
}

#endif // TRIGON_PASSES_PASSES_TD
