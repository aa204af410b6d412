// A matrix that is picked from a few gets an adjoint of its own size, and not one of them all.
// RUN: tfcc %s -O -shared -print-after=autodiff -o %t.so 2>&1 | FileCheck %s
// CHECK:     func @{{.*}}pullback
// CHECK-NOT: map {{.*}} sum f32[7, 40, 40]
// CHECK:     loop {{.*}} f32[7, 40, 40]
export func slope(experts: f32[7, 40, 40], x: f32[100, 40], at: i64[100]) -> f32[7, 40, 40] {
  return grad(|w| sum([sum(tanh(x[t] @ w[at[t]])) for t in 0..100]))(experts)
}
