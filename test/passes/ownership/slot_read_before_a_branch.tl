// An element of a list that a condition has looked at is still updated in place, in the arm.
// RUN: tfcc %s -stats 2>&1 | FileCheck %s
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK: 1000.0 0
// CHECK: stat allocations {{[0-9]{1,2}$}}
func main() {
  let n = 1000 + len(args())
  var rows = list(ones([n]), ones([n]))
  for i in 0..n {
    if rows[i % 2][i] > 0 { rows[i % 2][i] = 0 }
  }
  var stacks = list(list(i for i in 0..n), list(1))
  for i in 0..2 * n {
    let k = i % 2
    if len(stacks[k]) > 0 { pop(&stacks[k]) }
  }
  print(sum(rows[0] + rows[1]), len(stacks[0]))
}
