// A comprehension whose iterations keep tapes, accumulators and tables is vectorised, and agrees with the interpreter.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O | diff %t -
// RUN: %if x86_64 %{ tfcc %s -O -mcpu=x86-64 | diff %t - %}
// RUN: %if x86_64 %{ tfcc %s -O -mcpu=x86-64-v3 -emit-llvm | FileCheck %s %}
// Only `blend` takes a root, and none is left in a scalar loop.
// CHECK-NOT: @llvm.sqrt.f64
// CHECK:     @llvm.sqrt.v{{[0-9]+}}f64
// CHECK-NOT: @llvm.sqrt.f64
import "../../Inputs/digest.tl"

func blend(shapes, x) {
  var colour: f64 = 0
  for k in 0..len(shapes) {
    let cover = sigmoid(shapes[k, 1] - sqrt((x - shapes[k, 0]) ** 2 + 1))
    colour = colour * (1 - cover) + cover * x
  }
  return colour
}

func path(rate, steps) {
  var s: f64 = 1
  for z in steps {
    if z > 0 { s *= exp(rate * z * 0.1) } else { s += z * s * 0.1 }
  }
  return s
}

// Each lane indexes its table in its own way, and some stop early.
func histogram(row) {
  var counts = zeros([20], dtype: f64)
  for x in row {
    if x > 0.999 { break }
    if x > -0.5 { counts[i64(9.5 + 9 * x)] += tanh(x) }
  }
  return counts
}

// Its table is too large for the stack, and is last used in both arms of a branch.
func recall(x) {
  var seen = zeros([700], dtype: f64)
  for k in 1..700 { seen[k] = sin(seen[k - 1] + x) }
  if x > 0 { return seen[i64(x * 600)] * seen[3] }
  return seen[699] + seen[1]
}

func main() {
  print(digest([recall(x) for x in wave([203], 5)]))
  print(digest(value_and_grad(|shapes| sum([blend(shapes, x) for x in wave([2003], 1)]))(wave([21, 2], 2))))
  print(digest([histogram(row) for row in wave([27, 90], 3)]))
  for sizes in [[0, 5], [1, 0], [6, 33], [501, 40]] {
    print(digest(value_and_grad(|(rate, all)| sum([path(rate, steps) for steps in all]))((f64(0.3), wave(sizes, 4)))))
  }
}
