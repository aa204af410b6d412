// Every spelling of a number, a string and a name is read to its value.
// RUN: tfcc %s -emit-ast | FileCheck %s --match-full-lines

// CHECK: let integers = (tensor 12 1000 255 7 9223372036854775807 -9223372036854775808)
let integers = [12, 1_000, 0xff, 007, 9223372036854775807, -9223372036854775808]
// CHECK: let floats = (tensor 0.5 0.5 0.001 100.0 1250.0 1000.25 0.0)
let floats = [0.5, .5, 1e-3, 1E+2, 1.25e3, 1_000.2_5, 1e-999]
// CHECK: let points = (comprehension (index x ...) for i in (.. 0 5))
let points = [x[...] for i in 0..5]
// CHECK: let text = "a\n\t\"\\ // /* é"
let text = "a\n\t\"\\ // /* é"
// CHECK: let θ_1 = (+ 変数 iffy)
let θ_1 = 変数 + iffy
// CHECK: let matmul = (@ (@ a pure_b) w)
let matmul = a @pure_b @w
// CHECK: let unnested = (* 1 2)
let unnested = 1 /* /* **/ * 2
