// A tall batch goes forward and back through narrow layers a block at a time, so no whole activation is ever stored.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O | diff %t -
// RUN: tfcc %s -O -print-after=ownership 2>&1 | FileCheck %s --implicit-check-not='f64[1200, 24]'
// CHECK: contract {{.*}} : f64[75, 24]
import "../../Inputs/digest.tl"

func main() {
  let x = wave([1200, 5], 1)
  print(digest(value_and_grad(|(a, b)| sum(tanh(tanh(x @ a) @ b) ** 2))((wave([5, 24], 2), wave([24, 24], 3)))))
}
