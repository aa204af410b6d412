// A function that is built as a derivative of its own keeps its checkpoint.
// RUN: tfcc %s -O | FileCheck %s
// CHECK: 12.0 12.0
@differentiable @checkpoint func cube(x: f64) -> f64 { return x * x * x }

func main() { print(grad(cube)(f64(2)), jvp(cube, f64(2), f64(1))[1]) }
