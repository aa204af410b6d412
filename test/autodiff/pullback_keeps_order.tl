// A sum that the user wrote keeps its order inside a custom pullback.
// RUN: tfcc %s -O | FileCheck %s
// CHECK: true
func total(x) {
  var sum: f32 = 0
  for i in 0..len(x) { sum += x[i] }
  return sum
}

func scaled(a, x) { return a * total(x) }

@derivative(of: scaled)
func scaled_vjp(a, x) { return (scaled(a, x), |dy| (dy * total(x), ())) }

func main() {
  let x = 1.1 + sin(f32(arange(4000000)))
  print(total(x) == grad(scaled)(1.0, x))
}
