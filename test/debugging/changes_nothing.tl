// With -O, -g leaves the IR as it is. Without, it keeps no unused work alive and makes no update copy.
// RUN: tfcc %s -O -stats 2> %t.plain
// RUN: tfcc %s -O -g -stats 2> %t.debug
// RUN: diff %t.plain %t.debug
// RUN: tfcc %s -g -stats 2>&1 | FileCheck %s
// CHECK: stat allocations {{[0-9][0-9]?$}}
func main() {
  let n = len(args()) + 1000
  let squares = [f32(i * i) for i in 0..n]
  let _unused = exp(zeros([n * n, n * n]) + f32(n))
  var table = zeros([n, 2])
  for i in 1..n {
    let row = table[i - 1]
    table[i, 0] = row[0] + 1
  }
  print(sum(squares), table[n - 1])
}
