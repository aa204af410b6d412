// Under -g, a variable may be on the host at one time and on a device at another.
// RUN: tfcc %s -g -device=dxil | FileCheck %s
// CHECK: 8.0
func main() {
  var total = f32(len(args())) + 2
  print(total)
  total = total * sum(full([200], 0.02) + f32(len(args())))
  print(format("{:.1f}", total))
}
