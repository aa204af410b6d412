// Branches yield, loops carry and inout returns only the leaves that change.
// RUN: tfcc %s -passes= -emit-ir | FileCheck %s
struct State { read: f32[4], written: f32[8] }

// CHECK-LABEL: func @step(
// CHECK-SAME:    ) -> f32[8] {
// CHECK:         loop
// CHECK-NOT:     f32[4]
// CHECK:         accumulate
// CHECK-NOT:     f32[4]
// CHECK:         return
func step(inout s, n) {
  for i in 0..n {
    if i % 2 == 0 { s.written[i] += s.read[0] }
  }
}

func main() {
  var s = State(ones([4]), ones([8]))
  step(&s, len(args()))
  print(s)
}
