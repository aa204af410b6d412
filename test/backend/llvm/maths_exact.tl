// The results that programs rely on are exact, and a remainder has its divisor's sign, in scalars and in vectors.
// RUN: tfcc %s -O | FileCheck %s
// RUN: tfcc %s -O0 | FileCheck %s

// The compiler cannot fold what depends on the command line.
func hidden(x) { return x * x.dtype(1 + len(args())) }

func show(like) {
  let x = hidden(like.dtype([0, -0.0, 50, -50, inf, -inf]))
  print(exp(x[:2]), exp(x[4:]), cos(x[:2]), log(x[:2] + 1), log(x[:2]))
  print(sin(x[:2]), expm1(x[:2]), log1p(x[:2]))
  print(tanh(x), erf(x), sigmoid(x[:3]), sigmoid(x[4:]))
  print(hidden(like.dtype([2, -2, 9, 0, 1, nan])) ** hidden(like.dtype([10, 3, 0.5, 0, nan, 0])))
  print(hidden(like.dtype([7, -7, 7, -7, 6, -6])) % hidden(like.dtype([3, 3, -3, -3, -3, 3])))
}

func main() {
  show(f32(0))
  show(f64(0))
}

// CHECK:      [1.0, 1.0] [inf, 0.0] [1.0, 1.0] [0.0, 0.0] [-inf, -inf]
// CHECK-NEXT: [0.0, -0.0] [0.0, -0.0] [0.0, -0.0]
// CHECK-NEXT: [0.0, -0.0, 1.0, -1.0, 1.0, -1.0] [0.0, -0.0, 1.0, -1.0, 1.0, -1.0] [0.5, 0.5, 1.0] [1.0, 0.0]
// CHECK-NEXT: [1024.0, -8.0, 3.0, 1.0, 1.0, 1.0]
// CHECK-NEXT: [1.0, 2.0, -2.0, -1.0, -0.0, 0.0]
// CHECK-NEXT: [1.0, 1.0] [inf, 0.0] [1.0, 1.0] [0.0, 0.0] [-inf, -inf]
// CHECK-NEXT: [0.0, -0.0] [0.0, -0.0] [0.0, -0.0]
// CHECK-NEXT: [0.0, -0.0, 1.0, -1.0, 1.0, -1.0] [0.0, -0.0, 1.0, -1.0, 1.0, -1.0] [0.5, 0.5, 1.0] [1.0, 0.0]
// CHECK-NEXT: [1024.0, -8.0, 3.0, 1.0, 1.0, 1.0]
// CHECK-NEXT: [1.0, 2.0, -2.0, -1.0, -0.0, 0.0]
