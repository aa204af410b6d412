// A reverse loop of no trips reads nothing, even once its slice is known to be out of range.
// RUN: tfcc %s -O | FileCheck %s
// CHECK: 30.0
var count = 0

func f(a) {
  var s = 0.0
  for i in 0..len(args()) { s = sin(s + sum(sin(a[400000000:400000100]) * f32(i)) + a[300000000] ** 2 * s) }
  return s + sum(a)
}

func main() {
  count = 30
  print(sum(grad(f)(uniform([count]))))
}
