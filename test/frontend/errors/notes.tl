// An error in a generic function says where each operand came from, and which calls led there.
// RUN: tfcc %s -check -verify-diagnostics 

func inner(a, b) { return a + b } // expected-error {{the shapes of f32[3] and f32[4] do not broadcast}}

func outer(a) {
  let b = ones([4]) // expected-note {{f32[4] comes from here}}
  return inner(a, b) // expected-note {{in this call of 'inner'}}
}

func main() {
  let a = ones([3]) // expected-note {{f32[3] comes from here}}
  let loss = |x| sum(outer(x)) // expected-note {{in this call of 'outer'}}
  print(grad(loss)(a)) // expected-note {{in the derivative taken here}}
}
