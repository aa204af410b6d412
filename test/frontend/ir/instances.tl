// Calls that differ only in a float constant share one function, and known integers give one each.
// RUN: tfcc %s -passes= -emit-ir | FileCheck %s --implicit-check-not='func @scale'

// CHECK: func @scale(%x: f32[2], %by: f64)
// CHECK: func @scale.1(%x: f32[2])
func scale(x, by) { return x * by }

func main() { print(scale(ones([2]), 0.5), scale(ones([2]), 0.25), scale(ones([2]), 3), scale(zeros([2]), 3)) }
