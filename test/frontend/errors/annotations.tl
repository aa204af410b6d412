// An annotation must be a type, and the value must have it.
// RUN: tfcc %s -check -verify-diagnostics 

struct Box { item }
func first(xs: list[T[n]]) { return xs[0] }

func main() {
  let _a: 3 = 1 // expected-error {{expected a type}}
  let _b: Box[2] = 1 // expected-error {{only an element type takes sizes}}
  let _c: list[i64, i64] = 1 // expected-error {{expected one type between these brackets}}
  let _d: f32[-1] = [1] // expected-error {{the size -1 is negative}}
  let _e: i32 = 0.5 // expected-error {{expected i32 for '_e', but got a float constant}}
  let _f: (i64, f64[2]) = (1, ones([2])) // expected-error {{expected f64[2] in the (i64, f64[2]) for '_f', but got f32[2]}}
  let _g: Box.Tangent = Box(1.5) // expected-error {{expected Box.Tangent for '_g', but got Box}}
  let _h = list() // expected-error {{an empty list needs an annotation}}
  let _i: list[Box] = list() // expected-error {{list[Box] does not fix the element types and ranks}}
  let _j = load("x.npy") // expected-error {{'load' needs an annotation}}
  let _k: T[n] = load("x.npy") // expected-error {{does not fix the element types and ranks that 'load' should read}}
  let (_l, _m) = 1 // expected-error {{this pattern needs a tuple of 2 elements, but got i64}}
  first(list(ones([2]), ones([3]))) // expected-error {{expected f32[2]}}
  print(Box.Tangent(1)) // expected-error {{the field 'item' of a tangent cannot hold i64}}
  print(variable(1, name: "v"), variable(1.5, name: "v")) // expected-error {{the variable named "v" holds i64 elsewhere, and f32 here}}
  let _p: f32[1, 1, 1, 1, 1, 1, 1, 1, 1] = 0 // expected-error {{a tensor can have at most 8 axes}}
  let _q: (str, i64) = ("a", 1, 2) // expected-error {{expected (str, i64) for '_q', but got (str, i64, i64)}}
  let _r: Box.Tangent = Box(1.0) // expected-error {{expected Box.Tangent for '_r', but got Box}}
  let _s: list[(list[U], i64)] = list() // expected-error {{does not fix the element types and ranks of an empty list}}
  let _t: f32 = len(args()) > 0 ? list(1) : list(2) // expected-error {{expected f32 for '_t', but got a list}}
  let _u: (f32, str) = load("x.safetensors") // expected-error {{'load' cannot make str}}
  print(variable((1, 2), name: "w"), variable((1, 2.5), name: "w")) // expected-error {{holds (i64, i64) elsewhere, and (i64, f32) here}}
}
