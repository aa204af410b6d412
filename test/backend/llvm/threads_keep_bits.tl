// Sums that are spread over threads give the same bits for any number of them.
// RUN: tfcc %s -O -threads=1 > %t
// RUN: tfcc %s -O -threads=2 | diff %t -
// RUN: tfcc %s -O -threads=7 | diff %t -
// RUN: tfcc %s -O -emit-llvm | FileCheck %s
// CHECK: call void @rt_parallel
func main() {
  let x = normal([3001 + len(args()), 501])
  print(sum(x), sum(x, axis: 0)[:8], sum(x, axis: 1)[:8], sum(sin(x)))
}
