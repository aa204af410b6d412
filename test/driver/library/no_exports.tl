// A library needs something to export.
// RUN: not tfcc %s -shared -o %t.so 2>&1 | FileCheck %s
// CHECK: error: the program has no 'export func'
func main() {}
