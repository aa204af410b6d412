// A row that is both kept and summed is written to both places as it is made, with no copy.
// RUN: tfcc %s -O -print-after=ownership 2>&1 | FileCheck %s --implicit-check-not=retain
// CHECK: stack f32[40, 9, 33], sum f32[9, 33]
func main() {
  let y = exp(uniform([40, 9, 33]))
  print(y, sum(y, axis: 0))
}
