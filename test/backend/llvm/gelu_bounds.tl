// gelu keeps the bound of docs/numerics.md from its far tail, where 1 + erf would cancel, to where it is the identity.
// RUN: tfcc %s -O | FileCheck %s
// CHECK-COUNT-2: true
import nn

@pure extern func erfc(x: f64) -> f64

func main() {
  for (dtype, least, ulp) in ((f32, -12.9, 0.5 ** 23), (f64, -37.4, 0.5 ** 52)) {
    let x = linspace(least, 9, 20000, dtype: dtype)
    let truth = [0.5 * t * erfc(t * -sqrt(0.5)) for t in f64(x)]
    print(all(abs(f64(gelu(x)) - truth) <= (4 + f64(x) ** 2) * ulp * abs(truth)))
  }
}
