// A tape that is filled a block of trips at a time is counted whole, and once.
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK: stat tape_bytes {{400[0-9][0-9][0-9]$}}
func main() {
  let x = uniform([100000])
  print(grad(|p| {
    var total = f32(0)
    for i in 0..len(x) { total += exp(sin(x[i]) + p) }
    return total
  })(1.0))
}
