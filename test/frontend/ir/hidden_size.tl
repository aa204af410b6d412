// An export's parameter hides the top-level name from the next annotation, so its size is not fixed.
// RUN: tfcc %s -emit-ir | FileCheck %s
// CHECK: @counted({{.*}}: i64, {{.*}}: f32[?])
let k = 3
export func counted(k: i64, x: f32[k]) -> f32 { return sum(x) }
