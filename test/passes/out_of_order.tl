// A pass that is named too early or too late says so, and leaves the module as it is.
// RUN: tfcc %s -passes=ownership,autodiff,fuse,partition,lower 2>&1 | FileCheck %s
// CHECK:      warning: 'ownership' does nothing to a module that takes a derivative
// CHECK-NEXT: warning: 'fuse' does nothing to a module that is not lowered
// CHECK-NEXT: warning: 'lower' does nothing to a module that has values on a device
func main() { print(sum(grad(|x| sum(x * x))(ones([100])))) }
