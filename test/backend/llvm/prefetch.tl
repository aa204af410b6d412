// A row-wise chain over a large tensor fetches its next rows ahead, and one over a tensor that fits the cache does not.
// RUN: tfcc %s -O -emit-llvm | FileCheck %s
// RUN: sed 's/= 2048/= 8/' %s > %t.tl && tfcc %t.tl -O -emit-llvm | FileCheck %s --check-prefix=SMALL
// RUN: tfcc %s -O | FileCheck %s --check-prefix=VALUE
// CHECK: call void @llvm.prefetch
// SMALL: define
// SMALL-NOT: llvm.prefetch
// VALUE: true
import nn

let ROWS = 2048

func main() {
  var x = normal([ROWS, 512])
  for _ in 0..20 { x = softmax(x) }
  print(abs(sum(x) - ROWS) < 0.1)
}
