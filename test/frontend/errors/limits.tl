// A program that expands without end is refused.
// RUN: tfcc %s -check -verify-diagnostics -split-input-file

func main() {
  let again = |f| f(f) // expected-error {{calls are nested more than 20000 deep}}
  again(again)
}
// -----
func main() {
  let a = (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
  let b = (a, a, a, a, a, a, a, a, a, a, a, a)
  let c = (b, b, b, b, b, b, b, b, b, b, b, b)
  let d = (c, c, c, c, c, c, c, c, c, c, c, c)
  let e = (d, d, d, d, d, d, d, d, d, d, d, d)
  print((e, e, e, e)) // expected-error {{this value has more than 1048576 parts}}
}
// -----
func main() {
  let four = |f| grad(grad(grad(grad(f))))
  print(grad(four(four(four(sin))))(1.0)) // expected-error {{derivatives are nested more than 12 deep}}
}
