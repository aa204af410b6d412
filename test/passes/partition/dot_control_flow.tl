// RUN: tfcc %s -O -emit-dot | FileCheck %s
// A loop is a box that values enter and leave by one node each. Products and sums are named.

// CHECK:      label="loop, line [[@LINE+9]]";
// CHECK-NEXT: [[ENTRY:n[0-9]+]] [shape=ellipse, {{.*}}label="loop"
// CHECK-NEXT: [[PRODUCT:n[0-9]+]] [shape=box, {{.*}}label="contract ik,k->i, line
// CHECK-NEXT: [[REST:n[0-9]+]] [shape=box, {{.*}}label="2 elementwise ops, line
// CHECK-NEXT: [[EXIT:n[0-9]+]] [shape=ellipse, {{.*}}label="end of loop"
// CHECK:      [[SUM:n[0-9]+]] [shape=box, {{.*}}label="sum, line
// CHECK:      [[ENTRY]] -> [[PRODUCT]];
export func settle(w: f32[50, 50], start: f32[50]) -> f32 {
  var x = start
  for _ in 0..9 { x = tanh(w @ x) * 2 }
  return sum(x)
}
// CHECK-NEXT: [[PRODUCT]] -> [[REST]];
// CHECK-NEXT: [[REST]] -> [[EXIT]];
// CHECK-NEXT: [[EXIT]] -> [[SUM]];
