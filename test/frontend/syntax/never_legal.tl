// What the grammar accepts only in order to explain it is refused.
// RUN: tfcc %s -emit-ast -verify-diagnostics

@pure func a() {} // expected-error {{'@pure' applies only to an extern function}}
@checkpoint extern func b() // expected-error {{'@checkpoint' applies only to a function with a body}}
@no_derivative func c() {} // expected-error {{'@no_derivative' applies only to a struct's field}}
@checkpoint @checkpoint func d() {} // expected-error {{'@checkpoint' is given twice}}
@derivative(from: a) func e() {} // expected-error {{expected 'of', found 'from'}}

func main() {
  print(0 <= x < 9) // expected-error {{comparisons do not chain}}
  f(by: 1, 2) // expected-error {{a positional argument cannot follow the labelled argument 'by'}}
  x == 1 // expected-error {{only a call can stand as a statement}} expected-note {{written with '='}}
  let y = 1
    - 2 // expected-error {{only a call}} expected-note {{to continue the line before}}
  on gpu {} // expected-error {{expected 'host' or 'device(ordinal)'}}
  on device {} // expected-error {{expected 'host' or 'device(ordinal)'}}
}
