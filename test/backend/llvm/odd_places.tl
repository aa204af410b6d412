// Results that go straight to a strided place, that come from either arm of a branch, or that lanes view in many ways.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each | diff %t -
// RUN: tfcc %s -O0 -g | diff %t -
import "../../Inputs/digest.tl"

func small_products() {
  let (a, b) = (wave([5, 6], 1), wave([7, 6], 2))
  var spaced = zeros([5, 14], dtype: f64)
  spaced[:, ::2] = a @ transpose(b)
  spaced[:, 1::2] += a[:, ::2] @ transpose(b[:, ::2])
  return spaced
}

func either_row(x) { return [x[i, 0] > 0 ? x[i] * 2 : sin(x[i]) for i in 0..len(x)] }

func walk(x, start) {
  let turned = transpose(x)
  var total = start
  for k in 0..len(turned) { total = sin(total) + turned[k, 1] }
  return total
}

func halves(x) { return sum([f16(x[i]) * 2 for i in 0..len(x)]) }

func main() {
  let n = 19 + len(args())
  let x = wave([n, 3, 20], 3)
  print(digest(small_products()))
  print(digest(either_row(wave([n, 40], 4))))
  print(digest([walk(x[i], x[i, 0, 0]) for i in 0..n]))
  print(digest([walk(x[i, :, :i], f64(1)) for i in 0..n]))
  print(halves(floor(wave([3000], 5) + 2)))
}
