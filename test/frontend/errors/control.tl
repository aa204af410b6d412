// Every path must agree on a type, and a loop must have something to visit.
// RUN: tfcc %s -check -verify-diagnostics 

func partial(x) {
  if x > 0 { return 1 }
} // expected-error {{'partial' can reach its end without returning a value}}

func mixed(x) {
  if x > 0 { return 1 }
  return "none" // expected-error {{the alternatives have different types, i64 and str}}
}

func count(n, limit: i64) -> i64 { return n == limit ? 0 : count(n + 1, limit) } // expected-error {{its parameter 'n' needs an annotation}}

func main() {
  let n = len(args())
  print(partial(n))
  print(mixed(n))
  print(count(0, n))
  print(n > 0 ? ones([2]) : 1) // expected-error {{the alternatives have different types, f32[2] and i64}}
  print((n > 0 ? f32 : f64)(1)) // expected-error {{cannot choose between the type f32 and the type f64 at run time}}
  for x in n { print(x) } // expected-error {{a 'for' visits a range, a tensor, a list or a tuple, but got i64}}
  for i in 0..1.5 { print(i) } // expected-error {{a bound of a range must be an integer}}
  for i in range(0, 5, 0) { print(i) } // expected-error {{the step of a range is 0}}
  for i in range() { print(i) } // expected-error {{'range' cannot take 0 arguments}}
  for p in zip([1, 2], (1, 2, 3)) { print(p) } // expected-error {{zip got the lengths 2 and 3}}
  print(range(3)) // expected-error {{'range' can stand only after the 'in' of a 'for'}}
  print([x for x in list(1)]) // expected-error {{a comprehension visits ranges and tensors}}
  print([(i, i) for i in 0..2]) // expected-error {{the body of a comprehension must be a tensor}}
  print(sum(i for i in 0..2)) // expected-error {{only 'list' takes a bare 'for'}}
  print(list(i for i in 0..2, _ in 0..2)) // expected-error {{a list is built from one clause}}
  on device(n) { print(n) } // expected-error {{the ordinal of a device must be known at compile time}}
  for _ in 0..n { print((|| { break })()) } // expected-error {{'break' must be inside a loop}}
  print(n > 0 ? true : 1) // expected-error {{the alternatives have different types, bool and i64}}
  print(n > 0 ? (1, 2) : (1, 2, 3)) // expected-error {{different types, (i64, i64) and (i64, i64, i64)}}
  let growing: variable[f32[_]] = variable(ones([2]))
  let fixed = variable(ones([2]))
  print(n > 0 ? growing : fixed) // expected-error {{different types, variable[f32[_]] and variable[f32[2]]}}
  for _ in zip(leaves(list(1.0)), [1]) {} // expected-error {{can be zipped only with those of another}}
  for _ in enumerate(xs: [1]) {} // expected-error {{take no label and no '&'}}
  print([i for (i, _) in enumerate((1, 2))]) // expected-error {{a comprehension visits ranges and tensors}}
}
