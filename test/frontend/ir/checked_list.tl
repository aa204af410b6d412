// An annotation's check of a list's sizes leaves no loop once they are proved, so the call costs no time for each element.
// RUN: tfcc %s -O -emit-ir | FileCheck %s --implicit-check-not=loop
func add(inout rows: list[f32[3]], row) { append(&rows, row) }

func main() {
  var rows = list(ones([3]))
  // CHECK: = loop
  for i in 0..len(args()) { add(&rows, full([3], f32(i))) }
  print(len(rows))
}
