// With -O, an inlined function's variables stay apart from its caller's of the same name.
// RUN: tfcc %s -O -g -verify-each -o %t
// RUN: llvm-dwarfdump --verify %t
// RUN: gdb -batch -nx -x %S/Inputs/optimised.gdb %t | FileCheck %s
func show(x: f32[n], k: i64) {
  let y = x * 2
  print(x, y, k)
  print(sum(y) * f32(k))
}

func square(w: f32[n]) -> f32 { return sum(w * w) }

func main() {
  let y = f32(arange(len(args()) + 3))
  show(y + 1, len(args()) + 7)
  let slope = grad(square)(y)
  print(slope)
  print(y)
}

// CHECK: gdb_optimised.tl:8
// CHECK: = {2, 4, 6}
// CHECK: = 7
// CHECK: = {0, 1, 2}
// CHECK: = {0, 2, 4}
