// With -g, each binding and assignment of a user's variable is marked, field by field.
// RUN: tfcc %s -g -passes= -emit-ir | FileCheck %s
// RUN: tfcc %s -passes= -emit-ir | not grep debug
struct Point { x: i64 }

// CHECK: debug {{.*}}"p.x"
// CHECK: add
// CHECK: debug {{.*}}"p.x"
func main() {
  var p = Point(len(args()))
  p.x += 1
  print(p)
}
