// A name must be declared, and a close or importable one is suggested.
// RUN: tfcc %s -check -verify-diagnostics 

import "Inputs/first.tl"
import "Inputs/second.tl"

let _early = late + 1 // expected-error {{'late' is used before it is initialised}}
let late = 2

func never_called(x) { return x + missing } // expected-error {{unknown name 'missing'}}

func main() {
  let total = 1
  print(totl, total) // expected-error {{unknown name 'totl'}} expected-note {{did you mean 'total'?}}
  print(relu(1)) // expected-error {{unknown name 'relu'}} expected-note {{'import nn' would bring it in}}
  print(_hidden()) // expected-error {{unknown name '_hidden'}}
  print(__iota(3)) // expected-error {{unknown name '__iota'}}
  print(shared()) // expected-error {{'shared' is ambiguous}}
  print(_) // expected-error {{'_' has no value}}
}
