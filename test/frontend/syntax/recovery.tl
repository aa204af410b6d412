// After a syntax error, later ones are still found, and none is invented.
// RUN: tfcc %s -emit-ast -split-input-file -verify-diagnostics

func one_in_each_statement() {
  let = 1; let a = ) // expected-error {{found '='}} expected-error {{found ')'}}
  f(1 2, // expected-error {{found '2'}}
    3,
    4)
  g(|| { let }, 1) // expected-error {{found '}'}}
  if a b { // expected-error {{found 'b'}}
    f()
  } else {
    g()
  }
  if a // expected-error {{expected '{'}}
  {
    f()
  }
  let fine = 1
}

// -----
func missing_bracket() {
  print(f(1) // expected-note {{this '(' is still open}}
  let a = [1, 2) // expected-error {{found the keyword 'let'}} expected-error {{found ')'}} expected-note {{this '['}}
  print(a // expected-note {{this '(' is still open}}
} // expected-error {{found '}'}}
let b = 1 +
let c = * // expected-error {{found the keyword 'let'}} expected-error {{found '*'}}

// -----
func missing_close() { // expected-note {{this '{' is still open}}
  if a {
    f()
}
func next() {} // expected-error {{found the keyword 'func'}}
func last() {}

// -----
func missing_open() {
  if a // expected-error {{expected '{'}}
    f()
  }
  g()
  h()
}

// -----
func brace_in_string() { f("a) } // expected-error {{no closing}}
func next() {}

// -----
func nested() {
  func inner() {} // expected-error {{found the keyword 'func'}}
  let = 1 // expected-error {{found '='}}
}

// -----
func cut_short() { // expected-note {{this '{' is still open}}
  f() // expected-error {{found the end of the file}}
