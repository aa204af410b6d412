// A comprehension that cannot be one kernel is a loop of launches, which stacks and folds what the CPU does.
// RUN: tfcc %s > %t.expected
// RUN: tfcc %s -O -device=dxil -verify-each 2>%t.remarks | diff %t.expected -
// RUN: FileCheck %s < %t.remarks
// CHECK: remark: this is a loop of the host, and not one kernel

func f(x: f32[40], d: i64) -> f32[40] {
  if d == 0 { return x }
  return f(x * 0.5 + 1, d - 1)
}

func main() {
  let n = len(args())
  let x = f32(arange(40))
  let ls = list(x * f32(k) for k in 0..3 + n)
  print(sum([f(x + f32(k), 2 + n) for k in 0..5], axis: 0)[:4], max([f(x - f32(k), 1 + n) for k in 0..3], axis: 0)[:3])
  print(sum([f16(ls[k] * x) / 64 for k in 0..3], axis: 0)[:4], [sum(ls[k]) for k in 0..n], [ls[k][1] * 2 for k in 0..3])
  print(grad(|w| sum([sum(f(w * ls[k], 1 + n) ** 2) for k in 0..3]))(x)[:4])
  print(grad(|s| sum([max(ls[k] * s) for k in 0..3]))(f32(2)), [[sum(ls[k] * ls[j]) for j in 0..2] for k in 0..3])
}
