// A strided view prints as the program has it, though its one use would take it as it lies.
// RUN: tfcc %s -g -verify-each -o %t
// RUN: gdb -batch -nx -ex 'break strided_views.tl:8' -ex run -ex 'print turned' -ex 'print column' %t | FileCheck %s
func main() {
  let m = sort(f32([i * j + 1 for i in 0..2 + len(args()), j in 1..3]))
  let turned = transpose(m)
  let column = m[:, 1]
  print(turned @ column)
}

// CHECK: $1 = {{[{][{]}}1, 2}, {1, 3}}
// CHECK: $2 = {1, 3}
