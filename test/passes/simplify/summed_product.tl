// The adjoint of a bias that goes through a product is the product of one sum, over all the axes of the batch.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -print-after=partition 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
// CHECK:      [[SUM:%[^@ ]+]]{{.*}} = reduce sum {{.*}} axes=[0, 1] : f64[7]
// CHECK-NEXT: contract [[SUM]], {{.*}} : f64[9]
import "../../Inputs/digest.tl"

func main() {
  let (xs, w) = (wave([4, 5, 9], 1), wave([9, 7], 2))
  print(digest(grad(|bias| sum(sin((xs + bias) @ w)))(wave([9], 3))))

  // Here the first axis is in both factors, so it is summed afterwards.
  let (ys, ws) = (wave([3, 8, 2, 9], 4), wave([3, 9, 7], 5))
  print(digest(grad(|bias| sum(sin(einsum("abck,akj->abcj", ys + bias, ws))))(wave([9], 6))))
}
