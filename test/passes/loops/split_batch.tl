// Each part of a batch runs its own loop, once, forward and back. A loop whose rows meet stays whole.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -print-after=merge-reruns 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
// CHECK:     map {{.*}} < 2
// CHECK:       loop
// CHECK:         tanh {{.*}} : f64[6, 40]
// CHECK-NOT:   tanh {{.*}} : f64[6, 40]
// CHECK:     tanh {{.*}} : f64[12, 40]
// CHECK:     map {{.*}} < 3
// CHECK:       tanh {{.*}} : f64[5, 40]
import "../../Inputs/digest.tl"

func apart(inputs) {
  let (w, bias, xs) = inputs
  var (h, time, total) = (wave([12, 40], 5), f64(0), f64(1))
  for x in xs {
    time += 0.1
    let mixed = concat((h, x[:, 1:]), axis: 1) @ w + bias * time
    h = tanh(mixed - mean(mixed, axis: 1, keepdims: true))
    total = 0.9 * total - mean(h * h)
  }
  return total + time
}

func together(w) {
  var h = wave([12, 40], 5)
  for _ in 0..9 { h = tanh(h @ w - mean(h, axis: 0)) }
  return sum(h)
}

func from_list(w, xs) {
  var h = wave([12, 40], 5)
  for x in xs { h = tanh(h @ w + x) }
  return h
}

// Each term is lost beside the total, as the order of the additions requires.
func stalls(w) {
  var (h, total) = (wave([12, 40], 5), f64(1e19))
  for _ in 0..99 {
    h = tanh(h @ w)
    total += sum(h * h)
  }
  return total - 1e19
}

func odd_batch(w) {
  var h = wave([15, 40], 5)
  for _ in 0..9 { h = tanh(h @ w) }
  return sum(h * h)
}

func main() {
  print(digest(value_and_grad(apart)((wave([42, 40], 1) * 0.2, wave([40], 2), wave([9, 12, 3], 3)))))
  print(digest(value_and_grad(together)(wave([40, 40], 1) * 0.2)))
  var xs = list(wave([12, 40], 0))
  for k in 0..9 { append(&xs, wave([12, 40], k)) }
  print(digest(from_list(wave([40, 40], 1) * 0.2, xs)))
  print(stalls(ones([40, 40], dtype: f64)))
  print(digest(value_and_grad(odd_batch)(wave([40, 40], 1) * 0.2)))
}
