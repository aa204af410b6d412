// Every kind of op can stand beside a batched product, and one that cannot be batched leaves its comprehension as it is.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each -print-after=batch 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
import nn
import "../../Inputs/digest.tl"

// CHECK-LABEL: func @rearranging
// CHECK-NOT:   = map
// CHECK:       contract {{.*}} : f64[7, 12]
func rearranging(w, xs, table) {
  let item = |i| {
    let y = w @ xs[i, 1:]
    let joined = concat((y[2:], [y[0] * i, 2], table[i * 2 % 5]))
    return sum(transpose(reshape(y, [3, 4])) * y[:3]) + sum(sin(joined) * stop_gradient(joined))
  }
  return sum([item(i) for i in 0..7])
}

// CHECK-LABEL: func @pooling
// CHECK-NOT:   = map
// CHECK:       contract {{.*}} : f64[3, 1, 3, 3, 9]
func pooling(w, images) { return sum([sum(sin(avg_pool2d(image, 2) @ w)) for image in images]) }

// CHECK-LABEL: func @picking
// CHECK-NOT:   = map
// CHECK:       contract {{.*}} : f64[7, 12]
func picking(w, xs) { return sum([(w @ xs[i])[i * i % 12] * xs[0, i] * w[i, 8 - i] for i in 0..7]) }

// CHECK-LABEL: func @sliding
// CHECK:       = map
// CHECK:         contract {{.*}} : f64[12]
func sliding(w, xs) { return sum([sum(sin((w @ xs[i])[i:i + 2])) for i in 0..7]) }

// No block divides a prime count, so the last three iterations are a batch of their own.
// CHECK-LABEL: func @leaving_some
// CHECK:       = map {{.*}} < 2 : stack f64[2, 64, 2]
// CHECK:         contract {{.*}} : f64[64, 2100]
// CHECK:       contract {{.*}} : f64[3, 2100]
// CHECK:       = map {{.*}} < 2 : sum f64
func leaving_some(w, xs) {
  let pairs = [[sum(sin(w @ xs[i])), xs[i, 0] * i] for i in 0..131]
  return sum(sin(pairs) * wave([131, 2], 8)) + sum([mean(cos(w @ x)) for x in xs])
}

func main() {
  print(digest(value_and_grad(rearranging)(wave([12, 9], 1), wave([7, 10], 2), wave([5, 3], 3))))
  print(digest(value_and_grad(pooling)(wave([8, 9], 4), wave([3, 1, 6, 6, 8], 5))))
  print(digest(value_and_grad(picking)(wave([12, 9], 6), wave([7, 9], 7))))
  print(digest(value_and_grad(sliding)(wave([12, 9], 6), wave([7, 9], 7))))
  print(digest(value_and_grad(leaving_some)(wave([2100, 9], 9), wave([131, 9], 10))))

  // A result of the greatest rank has no room for an axis of blocks.
  let (w, xs) = (wave([2100, 9], 11), wave([128, 9], 12))
  print(digest([reshape(x, [1, 1, 1, 1, 1, 1, 9]) * sum(sin(w @ x)) for x in xs]))
}
