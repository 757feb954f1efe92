// RUN: mlir-opt %S/Inputs/twice.mlir \
// RUN:   --load-dialect-plugin=%{build}/lib/TrigonPlugin.so \
// RUN:   --load-pass-plugin=%{build}/lib/TrigonPlugin.so \
// RUN:   --pass-pipeline='builtin.module(trigon-plan,trigon-lower)' | FileCheck %s

// CHECK: llvm.func @twice(
// CHECK: llvm.call @trigon_rt_parallel_for(
