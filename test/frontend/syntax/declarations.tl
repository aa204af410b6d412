// Declarations and statements keep all their parts.
// RUN: tfcc %s -emit-ast | FileCheck %s --match-full-lines

// CHECK:      import nn
// CHECK-NEXT: import "util.tl"
import nn; import "util.tl"

// CHECK-NEXT: struct S
// CHECK-NEXT:   field @no_derivative rate: T = 0.9
// CHECK-NEXT:   field bare
// CHECK-NEXT:   field count = 0
// CHECK-NEXT:   func reset @checkpoint
// CHECK-NEXT:     param inout self
struct S { @no_derivative rate: T = 0.9, bare; count = 0
  @checkpoint func reset(inout self) {}
}

// CHECK-NEXT: var (tuple a b): (tuple i64 (field S Tangent)) = v
var (a, b): (i64, S.Tangent) = v

// CHECK-NEXT: func erfc extern @pure -> f64
// CHECK-NEXT:   param x: f64
@pure extern func erfc(x: f64) -> f64
// CHECK-NEXT: func g export @differentiable -> (index f32 n)
// CHECK-NEXT:   param by = 2
@differentiable export func g(by = 2,) -> f32[n] {}
// CHECK-NEXT: func back @derivative of erfc
@derivative(of: erfc) func back() {}

// CHECK-NEXT: func main
// CHECK-NEXT:   if a
// CHECK-NEXT:     assign (tuple a b) = (tuple b a)
// CHECK-NEXT:   else
// CHECK-NEXT:     if b
// CHECK-NEXT:       assign (index x 0) %= 2
// CHECK-NEXT:     else
// CHECK-NEXT:       return
// CHECK-NEXT:   while c
// CHECK-NEXT:     break
// CHECK-NEXT:     continue
// CHECK-NEXT:   on host
// CHECK-NEXT:     on device 1
// CHECK-NEXT:       return 1
func main() {
  if a { (a, b) = (b, a) } else if b { x[0] %= 2 } else { return }
  while c { break; continue }
  on host { on device(1) { return 1 } }
}
