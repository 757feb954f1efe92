// RUN: mlir-opt %S/Inputs/twice.mlir \
// RUN:   --load-dialect-plugin=%{build}/lib/TrigonPlugin.so \
// RUN:   --load-pass-plugin=%{build}/lib/TrigonPlugin.so \
// RUN:   --pass-pipeline='builtin.module(canonicalize)' | FileCheck %s

// CHECK: trigon.map
