// The edge of a stencil may have more iterations than 32 bits count.
// RUN: tfcc %s -O | FileCheck %s
// CHECK: [2200000011]
func main() {
  let none = len(args())
  let x = arange(10 + none) + 1
  print([sum([i < k + 5 ? x[i] : 1 for i in 0..2200000001 + none]) for k in 0..none + 1])
}
