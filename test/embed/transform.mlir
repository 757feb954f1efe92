// The plugin brings the transform ops, and the pipelines, to the stock mlir-opt.

// DEFINE: %{opt} = mlir-opt %{source}/examples/raising/linalg.mlir \
// DEFINE:   --load-dialect-plugin=%{build}/lib/TrigonPlugin.so --load-pass-plugin=%{build}/lib/TrigonPlugin.so
// DEFINE: %{load} = transform-preload-library{transform-library-paths=%s}
// RUN: %{opt} --pass-pipeline='builtin.module(%{load},transform-interpreter{entry-point=fuse})' | FileCheck %s
// RUN: %{opt} --pass-pipeline='builtin.module(%{load},transform-interpreter{entry-point=lower})' | FileCheck %s --check-prefix=LOOPS
// RUN: %{opt} --pass-pipeline='builtin.module(trigon-upstream{inexact})' | FileCheck %s --check-prefix=LOOPS
// RUN: not %{opt} --pass-pipeline='builtin.module(%{load},transform-interpreter{entry-point=wrong})' 2>&1 | FileCheck %s --check-prefix=WRONG

// CHECK: func private @nearest_trigon({{.*}} {trigon.outlined}
// CHECK: trigon.search smallest sq_l2
// CHECK: func @nearest(
// CHECK: call @nearest_trigon
// LOOPS-NOT: {{trigon\.|linalg.generic}}
// LOOPS: math.fma
// LOOPS-NOT: {{trigon\.|linalg.generic}}
// WRONG: expected a 'func.func' with a body, but got 'builtin.module'

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @fuse(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %raised = transform.trigon.raise %functions {inexact} : (!op) -> !op
    %outlined = transform.trigon.outline %raised : (!op) -> !op
    %fused = transform.trigon.fuse %outlined : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @lower(%root: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %raised = transform.trigon.raise %functions {inexact} : (!op) -> !op
    transform.apply_patterns to %raised {
      transform.apply_patterns.trigon.to_upstream
    } : !op
    transform.yield
  }
  transform.named_sequence @wrong(%root: !op {transform.consumed}) {
    %raised = transform.trigon.raise %root : (!op) -> !op
    transform.yield
  }
}
