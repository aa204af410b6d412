// A malformed declaration is refused even if nothing uses it.
// RUN: tfcc %s -check -verify-diagnostics -split-input-file

import nm // expected-error {{there is no standard module 'nm'}} expected-note {{did you mean 'nn'?}}
import "absent.tl" // expected-error {{cannot import}}
func twice() {}
func twice() {} // expected-error {{'twice' is declared twice}}
func pair(a, a) {} // expected-error {{'a' is declared twice}}
struct Box {
  item
  func item(self) {} // expected-error {{'item' is declared twice}}
  func size(box) {} // expected-error {{the first parameter of a method is 'self'}}
}
export func main() {} // expected-error {{'main' cannot be exported or extern}}
// -----
let Real = f64 // expected-note {{initialised after every extern}}
extern func erfc(x: Real) -> f64 // expected-error {{'Real' is used before it is initialised}}
extern func strlen(s: str) -> i64 // expected-error {{an extern takes and gives scalars that C has}}
extern func bump(inout x: i64) // expected-error {{an extern cannot have an inout parameter}}
export func total(x: T[n]) -> T { return sum(x) } // expected-error {{its parameter 'x' needs an annotation with concrete}}
export func half(x: f32) { return x / 2 } // expected-error {{'half' is exported, so its result needs an annotation}}
@differentiable func square(x) -> f32 { return x * x } // expected-error {{'square' is @differentiable}}
func main(count) {} // expected-error {{'main' takes no parameters}}
// -----
func main() { return 1 } // expected-error {{'main' returns nothing, but this one returns i64}}
// -----
func f(x) { return x }
func g(inout x) {}
@derivative(of: exp) func a(x) {} // expected-error {{a @derivative is of another function or extern of this program}}
@derivative(of: f) func b(x, y) {} // expected-error {{'b' must have the 1 parameter of 'f'}}
@derivative(of: g) func c(inout x) {} // expected-error {{neither can have an inout parameter}}
@derivative(of: f) func d(x) {}
@derivative(of: f) func e(x) {} // expected-error {{'f' has a derivative already}}
// -----
func fixed(x: f32[2], y: f32[3]) { return x + y } // expected-error {{f32[2] and f32[3] do not broadcast}}
func depends_on_its_caller(x: f32[2, 2], axis: i64) { return sum(x, axis: axis) }
func repeats() { let (_a, _a) = (1, 2) } // expected-error {{this pattern binds '_a' twice}}
// -----
func Twice(inout x = 1) {} // expected-error {{an inout parameter cannot have a default}}
struct Twice { // expected-error {{'Twice' is declared twice}}
  @derivative(of: sin) func f(self) {} // expected-error {{a method cannot be a @derivative}}
}
// -----
struct Tree { children: list[Tree] }
struct Box { item }

func nested(depth: i64) -> Box {
  if depth > 0 { return nested(depth - 1) } // expected-error {{leaves an element type or a rank open}}
  return Box(1)
}

func main() {
  let _forest: list[Tree] = list() // expected-error {{list[Tree] does not fix the element types}}
  print(nested(2))
}
