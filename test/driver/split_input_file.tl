// Each part is an input of its own, keeps its line numbers, and is compiled even if an earlier one fails.
// RUN: not tfcc %s -emit-ast -split-input-file >%t.out 2>%t.err
// RUN: FileCheck %s <%t.out
// RUN: FileCheck %s --check-prefix=ERROR <%t.err

// CHECK:      let first = 1
// CHECK-NEXT: // -----
let first = 1
// -----
// CHECK-NEXT: // -----
// ERROR: split_input_file.tl:[[#@LINE+1]]:5: error:
let = 2
// -----
// CHECK-NEXT: file
// CHECK-NEXT: let third = 3
let third = 3
