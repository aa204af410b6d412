// A product whose rows do not fill a vector takes narrower ones, and gives the same sums as a loop does.
// RUN: tfcc %s -O -emit-llvm -target=x86_64 -mcpu=x86-64-v4 | grep '^define.*@contract' | FileCheck %s
// RUN: tfcc %s -O | FileCheck %s --check-prefix=VALUES

// CHECK-DAG: @contract.f32x4.tile
// CHECK-DAG: @contract.f32x8.tile
// CHECK-DAG: @contract.f64x2.tile
// VALUES-COUNT-3: true

func agrees(columns, dtype) {
  let a = floor(uniform([9, 3, 203], dtype: dtype) * 9)
  let b = floor(uniform([9, 203, columns], dtype: dtype) * 9)
  var wanted = zeros([9, 3, columns], dtype: dtype)
  for k in 0..203 { wanted += a[:, :, k, newaxis] * b[:, k, newaxis] }
  return all(a @ b == wanted)
}

func main() {
  print(agrees(5, f32))
  print(agrees(12, f32))
  print(agrees(3, f64))
}
