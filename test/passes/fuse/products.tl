// A sum of products is a contraction if it is one of matrices, and is not if it reads a gather just once.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each | diff %t -
// RUN: tfcc %s -O -shared -print-after=choose-products -o %t.so 2>&1 | FileCheck %s
import "../../Inputs/digest.tl"

// CHECK-LABEL: func @convolved
// CHECK-NOT:   = map
// CHECK-DAG:   contract {{.*}} : f64[2, 48, 13]
// CHECK-DAG:   contract {{.*}} : f64[{{3, 9, 13|13, 3, 9}}]
export func convolved(x: f64[2, 50, 9], w: f64[3, 9, 13]) -> f64[3, 9, 13] {
  return grad(|v| sum(sin([sum(x[n, i:i + 3] * v[:, :, f]) for n in 0..2, i in 0..48, f in 0..13])))(w)
}

// CHECK-LABEL: func @looked_up
// CHECK-NOT:   contract
export func looked_up(table: f64[7, 20], at: i64[100, 9], q: f64[100, 20]) -> f64[7, 20] {
  return grad(|t| sum(sin(einsum("nd,nkd->kn", q, t[at]))))(table)
}

func main() {
  print(digest(convolved(wave([2, 50, 9], 1), wave([3, 9, 13], 2))))
  print(digest(looked_up(wave([7, 20], 3), reshape(arange(900) ** 2 % 7, [100, 9]), wave([100, 20], 4))))

  // A gather has all the elements of these products, and yet lacks a letter.
  let keys = wave([50, 20, 32], 5)[arange(100) % 50]
  print(digest(einsum("nqd,nkd->nqk", wave([100, 1, 32], 6), keys)))
  print(wave([2, 16384], 7)[[1, 0]] @ ones([16384, 1], dtype: f64) > 0)
}
