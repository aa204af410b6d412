// A name that nothing uses is a warning, even in code that is never compiled, and a pattern's gets a fix.
// RUN: tfcc %s -check -verify-diagnostics
// RUN: tfcc %s -check 2>&1 | FileCheck %s

let forgotten = 1 // expected-warning {{'forgotten' is never used}}
let width = 2
struct Row { cells: f32[width] }

func generic(x, ignored) {
  let spare = x // expected-warning {{'spare' is never used}}
  let only_if_matrix = x
  let _meant: T[rows] = x
  if x.rank == 2 { return only_if_matrix }
  return |(a, b), c| a // expected-warning {{'b' is never used}}
}

func main() {
  for k in 0..2 { generic([1], 2) }
  // CHECK:      warning: 'i' is never
  // CHECK-NEXT: enumerate
  // CHECK-NEXT: ^
  // CHECK-NEXT: {{^ +_$}}
  for (i, x) in enumerate([1]) { print(x) } // expected-warning {{'i' is never used}}
}
