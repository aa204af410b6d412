// Calling a closure after a var that it copied has changed is a warning.
// RUN: tfcc %s -check -verify-diagnostics 

func bump(inout x) { x += 1 }

func main() {
  var (a, b, c, pair) = (1, 2, 3, (4, 5))
  let (f, g, h, first) = (|| a, || b, || c, || pair[0])
  print(f())
  bump(&a)
  print(f()) // expected-warning {{'a' has changed since this closure copied it}}
  for i in 0..3 {
    let fresh = || b
    print(fresh(), g()) // expected-warning {{'b' has changed}}
    b += i
  }
  if len(args()) > 0 { c = 0 } else { print(h()) }
  print(h()) // expected-warning {{'c' has changed}}
  pair[1] = 0
  print(first()) // expected-warning {{'pair' has changed}}
}
