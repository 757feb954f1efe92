// RUN: trigon-opt %s --trigon-print-automaton -o /dev/null | FileCheck %s
// RUN: trigon-opt %s --trigon-print-automaton=dot -o /dev/null | FileCheck %s --check-prefix=DOT
// RUN: trigon-opt %{source}/programs/select.tg --function top_k --trigon-plan \
// RUN:   --trigon-print-automaton -o /dev/null | FileCheck %s --check-prefix=PLANNED

// PLANNED: top_k:
// PLANNED: choice select (top_k_select0_stream, top_k_select0_radix) -> 1

func.func private @leaf()

// Two calls of one function are two nodes, and a branch may skip one.
// CHECK-LABEL: a_branches:
// CHECK-NEXT: 0 entry -> 2, 3
// CHECK-NEXT: 1 return
// CHECK-NEXT: 2 call (leaf) -> 3
// CHECK-NEXT: 3 call (leaf) -> 1
func.func @a_branches(%c: i1) {
  scf.if %c {
    func.call @leaf() : () -> ()
  }
  call @leaf() : () -> ()
  return
}

// CHECK-LABEL: b_loops:
// CHECK-NEXT: 0 entry -> 2
// CHECK-NEXT: 1 return
// CHECK-NEXT: 2 call (a_branches) -> 1, 3
// CHECK-NEXT: 3 choice way (b_loops.3.calls, b_loops.3.idles) -> 2
// CHECK-NEXT: b_loops.3.calls:
// CHECK-NEXT: 0 entry -> 2
// CHECK: b_loops.3.idles:
// CHECK-NEXT: 0 entry -> 1
// DOT: digraph calls {
// DOT: n1_3 [label="choice way", shape=diamond];
// DOT: n1_2 -> n0_0 [style=dashed];
// DOT-NEXT: n1_3 -> n1_2;
func.func @b_loops(%c: i1, %way: index) {
  scf.while : () -> () {
    func.call @a_branches(%c) : (i1) -> ()
    scf.condition(%c)
  } do {
    trigon.choice "way" prefer %way
    variant "calls" {
      func.call @leaf() : () -> ()
      trigon.yield
    }
    variant "idles" { trigon.yield }
    scf.yield
  }
  return
}

// A loop without calls is no node.
// CHECK-LABEL: c_quiet:
// CHECK-NEXT: 0 entry -> 1
// CHECK-NEXT: 1 return
// CHECK-NOT: call
func.func @c_quiet(%n: index) {
  scf.for %i = %n to %n step %n {
  }
  return
}
