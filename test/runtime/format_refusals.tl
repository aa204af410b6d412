// A format that is known only at run time is checked then.
// RUN: tfcc %s -o %t
// RUN: for format in '{:1001}{}' '{:.f}{}' '{:d}{}' '{}{:f}' '{}{' '{}'; do not %t "$format" 2>&1; done | FileCheck %s
// CHECK:      format_refusals.tl:[[@LINE+6]]:{{.*}} the field '{:1001}' has a width or precision above 1000
// CHECK-NEXT: the field '{:.f}' is not of the form
// CHECK-NEXT: the field '{:d}' cannot format f32
// CHECK-NEXT: the field '{:f}' cannot format a str
// CHECK-NEXT: has a brace that is neither doubled nor part of a field
// CHECK-NEXT: needs 1 values, but got 2
func main() { print(format(args()[0], 0.5, "text")) }
