// Effects are found through calls, recursive ones too, where they are forbidden.
// RUN: tfcc %s -check -verify-diagnostics 

var calls = 0

func ping(n: i64) -> i64 { return n == 0 ? 0 : pong(n - 1) }

func pong(n: i64) -> i64 {
  let quiet = [ping(k) for k in 0..n] // expected-error {{the body of a comprehension can have no effects, but this prints}}
  print(n)
  return sum(quiet)
}

@checkpoint func counted(x) {
  calls += 1 // expected-error {{a @checkpoint function runs twice}}
  return x * uniform([])
}

func main() {
  print(ping(3), counted(f32(1)))
  print([calls for _ in 0..2]) // expected-error {{uses a variable or a top-level var}}
  print([uniform([2]) for _ in 0..2]) // expected-error {{draws random numbers without a 'key:'}}
  print([uniform([2], key: i) for i in 0..2])
}
