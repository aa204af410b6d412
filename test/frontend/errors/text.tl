// A format that is known is checked at compile time.
// RUN: tfcc %s -check -verify-diagnostics 

func main() {
  print(format("{} {}", 1)) // expected-error {{this format has 2 fields, but got 1 value}}
  print(format("{", 1)) // expected-error {{this format has a lone '{'}}
  print(format("{0}", 1)) // expected-error {{is not a field of a format}}
  print(format(1)) // expected-error {{a format must be a string}}
  assert(true, 3) // expected-error {{the message of an assert must be a string}}
  save("x.npy", "text") // expected-error {{only tensors can be saved}}
}
