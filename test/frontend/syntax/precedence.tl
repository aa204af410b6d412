// Operators bind as the language's table says.
// RUN: tfcc %s -emit-ast | FileCheck %s --match-full-lines

// CHECK: let loose_first = (|| a (&& b (== c (| d (^ e (& f (<< g (+ h (* i (- (** j (call k))))))))))))
let loose_first = a || b && c == d | e ^ f & g << h + i * -j ** k()
// CHECK: let tight_first = (|| (&& (< (| (^ (& (>> (- (@ (! (** a b)) c) d) e) f) g) h) i) j) k)
let tight_first = !a ** b @ c - d >> e & f ^ g | h < i && j || k
// CHECK: let left = (- (- a b) (% (/ (@ c d) e) f))
let left = a - b - c @ d / e % f
// CHECK: let power = (* (** a (** b (- c))) d)
let power = a ** b ** -c * d
// CHECK: let choice = (? (|| a b) c (? d e f))
let choice = a || b ? c : d ? e : f
// CHECK: let grouped = (== (< a b) c)
let grouped = (a < b) == c
// CHECK:      let closure = (closure x
// CHECK-NEXT: return (? (| x y) 1 2))
let closure = |x| x | y ? 1 : 2
// CHECK: let range = (comprehension i for i in (.. (+ a 1) (? c n m)))
let range = [i for i in a + 1..c ? n : m]
