// A model of nested structs, methods, closures and generics, and its pullback, end as plain tensor ops in one function.
// RUN: tfcc %s -O -passes=deabstract,autodiff,deabstract -emit-ir \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=pack --implicit-check-not='func @'
import nn

struct Net {
  hidden: Dense
  out: Dense
  activation

  func call(self, x) { return self.out(self.activation(self.hidden(x))) }
}

// CHECK:      func @{{.*}}(%{{.*}}: f32[20, 30], %{{.*}}: f32[30], %{{.*}}: f32[30, 10], %{{.*}}: f32[10], %x: f32[8, 20])
// CHECK:      contract %x, {{.*}} "ik,kj->ij" : f32[8, 30]
// CHECK:      tanh
// CHECK:      contract {{.*}} "ik,kj->ij" : f32[8, 10]
// CHECK:      contract {{.*}} "ik,ij->kj" : f32[30, 10]
// CHECK:      contract {{.*}} "ij,kj->ik" : f32[8, 30]
// CHECK:      contract %x, {{.*}} "ik,ij->kj" : f32[20, 30]
export func slope(w: f32[20, 30], b: f32[30], v: f32[30, 10], c: f32[10], x: f32[8, 20]) -> (f32[20, 30], f32[30, 10]) {
  let g = grad(|net| sum(net(x) ** 2))(Net(Dense(w, b), Dense(v, c), |h| tanh(h)))
  return (g.hidden.w, g.out.w)
}
