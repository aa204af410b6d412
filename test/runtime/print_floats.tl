// RUN: tfcc %s | FileCheck %s --match-full-lines
// A float prints as the shortest text that reads back to it in its own type, and always looks like a float.
func main() {
  // CHECK: 2.0 1e-07 nan -inf -0.0
  print(2.0, 1e-7, nan, -inf, -f32(len(args())))
  // CHECK-NEXT: 0.0001 1e-05 1000000000000000.0 1e+16
  print(f64(1e-4), f64(1e-5), f64(1e15), f64(1e16))
  // CHECK-NEXT: 0.3333 0.334 0.33333334 0.3333333333333333
  print(f16(1.0 / 3), bf16(1.0 / 3), f32(1.0 / 3), f64(1.0 / 3))
  // CHECK-NEXT: 6e-08 65500.0 1e-45 3.4028235e+38 5e-324 1.7976931348623157e+308
  print(f16(6e-8), f16(65504), f32(1e-45), f32(3.4028235e38), f64(5e-324), f64(1.7976931348623157e308))
  // The nearest decimal of 16 digits lies below this power of two, and reads back to its neighbour.
  // CHECK-NEXT: 5.960464477539063e-08
  print(f64(1) / 16777216)
}
