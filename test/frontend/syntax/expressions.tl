// Each form of expression has its own node, and every list allows a trailing comma.
// RUN: tfcc %s -emit-ast | FileCheck %s --match-full-lines

// CHECK: let tuples = (tuple (tuple) a (tuple a) (tuple a b) (tensor) (tensor true false))
let tuples = ((), (a), (a,), (a, b,), [], [true, false,])
// CHECK: let call = (call (field f g) a &(index b 0) by: (? c 1 2) to: &d)
let call = f.g(a, &b[0], by: c ? 1 : 2, to: &d,)
// CHECK: let slices = (index x (slice nil nil nil) (slice a nil nil) (slice nil b nil) (slice nil nil 2) (slice a b 2))
let slices = x[:, a:, :b, ::2, a:b:2,]
// CHECK: let chosen = (index x (slice (? c a b) n nil))
let chosen = x[c ? a : b:n]
// CHECK: let grid = (comprehension v for i in (.. 0 n) for (tuple j v) in (call enumerate xs))
let grid = [v for i in 0..n, (j, v) in enumerate(xs),]
// CHECK: let listed = (call list (generator (+ x 1) for x in xs))
let listed = list(x + 1 for x in xs)
// CHECK:      let closures = (closure (tuple a _) b
// CHECK-NEXT: return (closure
// CHECK-NEXT: (call f)))
let closures = |(a, _), b,| || { f() }
