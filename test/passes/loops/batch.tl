// A comprehension of matrix-vector products becomes one matrix product, and so does its pullback.
// RUN: tfcc %s -O -passes=deabstract,batch,autodiff,deabstract -emit-ir | FileCheck %s --implicit-check-not=map
// CHECK: contract {{.*}} : f32[64, 30]
// CHECK: contract {{.*}} : f32[30, 20]
export func slope(w: f32[30, 20], batch: f32[64, 20]) -> f32[30, 20] {
  return grad(|m| sum([sum(tanh(m @ x)) for x in batch]))(w)
}

// A tiny matrix counts if many iterations share it.
// CHECK: contract {{.*}} : f32[100, 6]
export func turned(w: f32[6, 6], batch: f32[100, 6]) -> f32[100, 6] { return [w @ x for x in batch] }
