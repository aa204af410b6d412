// The code after an early return moves into the arm that goes on, with no second test.
// RUN: tfcc %s -passes= -emit-ir | FileCheck %s

// CHECK-LABEL: func @safe_log(
// CHECK:         = if
// CHECK-NOT:     = if
// CHECK:         log
// CHECK-NOT:     = if
// CHECK:         return
func safe_log(x) {
  if x <= 0 { return 0 }
  return log(x)
}

func main() { print(safe_log(f32(len(args())))) }
