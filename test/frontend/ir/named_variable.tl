// Naming a variable again checks its sizes, but does not store it afresh, which would copy it.
// RUN: tfcc %s -passes= -emit-ir | FileCheck %s --implicit-check-not=var.write
// CHECK: guard
// CHECK: } else {
// CHECK-COUNT-2: var.write
func main() { print(variable(zeros([1000]), name: "cache").value[0]) }
