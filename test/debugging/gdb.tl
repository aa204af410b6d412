// gdb breaks on a line, steps, and prints scalars and tensors of run-time size, in a function and in its pullback.
// RUN: tfcc %s -g -verify-each -o %t
// RUN: llvm-dwarfdump --verify %t
// RUN: gdb -batch -nx -x %S/Inputs/session.gdb %t | FileCheck %s
// RUN: gdb -batch -nx -x %S/Inputs/session.gdb --args tfcc %s -g | FileCheck %s
func loss(x: f32[m, n], scale: f32) -> f32 {
  let y = x * scale
  let z = y * y
  var total = 0.0
  for i in 0..m {
    total += sum(z[i])
  }
  return total
}

func main() {
  let x = reshape(f32(arange(len(args()) + 4)), [2, -1])
  print(grad(|v| loss(v, 3.0))(x))
}

// CHECK:      loss.vjp (m=2, n=2, x=..., scale=3) at {{.*}}gdb.tl:8
// CHECK:      = {{[{][{]}}0, 3}, {6, 9}}
// CHECK-NEXT: 9 var total = 0.0
// CHECK-NEXT: = 81
// CHECK:      loss.pullback () at {{.*}}gdb.tl:7
// CHECK:      = {{[{][{]}}0, 6}, {12, 18}}
// CHECK:      = {{[{][{]}}0, 18}, {36, 54}}
