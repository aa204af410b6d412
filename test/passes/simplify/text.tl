// RUN: tfcc %s -O -emit-ir | FileCheck %s

// An assert's message is built only when the assert fails, unless something else reads it.
// CHECK-LABEL: func @main
// CHECK-NOT:   str_
// CHECK:       } else {
// CHECK-NEXT:  str_of
// CHECK:       str_join
// CHECK-NOT:   yield
// CHECK:       fail_assert
// CHECK:       str_format
// CHECK:       } else {
// CHECK-NOT:   str_format
// CHECK:       fail_assert
func main() {
  let n = len(args())
  assert(n < 3, format("there are {}", n))
  let shared = format("{:4d}", n)
  assert(n < 2, shared)
  print(shared)
}
