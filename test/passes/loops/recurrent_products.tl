// Recurrent weights' adjoint is one product after the loop, and their transpose one copy before it.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O | diff %t -
// RUN: tfcc %s -O -passes=check-activity,deabstract,learn-sizes,autodiff,deabstract,learn-sizes,sink-products,lower,hoist-transposes -emit-ir | FileCheck %s
// CHECK:      tanh
// CHECK:      loop
// CHECK:        contract {{.*}} "ij,jk->ik" : f64[16, 64]
// CHECK-NOT:    contract {{.*}} "ik,ij->kj"
// CHECK:      contract {{.*}} "aik,aij->kj" : f64[64, 64]
import "../../Inputs/digest.tl"

// The weights are used twice on each trip.
func run(w, xs) {
  var h = zeros([16, 64], dtype: f64)
  for x in xs { h = tanh(tanh(h @ w + x) @ w) }
  return sum(h * h)
}

func main() {
  for trips in [0, 1, 9] { print(digest(value_and_grad(run)(wave([64, 64], 1) * 0.2, wave([trips, 16, 64], 2)))) }
}
