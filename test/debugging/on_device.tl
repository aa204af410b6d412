// Under -g, a variable may be on the host at one time and on a device at another.
// RUN: tfcc %s -g -device=dxil | FileCheck %s
// CHECK: 13.0
func main() {
  var total = 1.0
  for k in 0..2 { total += sum(full([300], 0.02)) }
  print(format("{:.1f}", total))
}
