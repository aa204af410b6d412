// A syntax error says what was expected and what was found.
// RUN: tfcc %s -emit-ast -split-input-file -verify-diagnostics

let a = 1 + * 2 // expected-error {{expected an expression, found '*'}}
let b = f(1 2) // expected-error {{expected ',' or ')', found '2'}}
let c: = 1 // expected-error {{expected a type, found '='}}
let d // expected-error {{expected ':' or '=', found the end of the line}}
let e = 1 2 // expected-error {{expected the end of the line, found '2'}}
let in = 1 // expected-error {{expected a name or '(', found the keyword 'in'}}
let f = c ? 1 // expected-error {{expected ':', found the end of the line}}
let g = 0..3 // expected-error {{found '..'}}
let h = x.(y) // expected-error {{expected a name, found '('}}
import 3 // expected-error {{expected a name or a string, found '3'}}
@checkpoint struct S {} // expected-error {{expected 'func', found the keyword 'struct'}}
struct T { let x = 1 } // expected-error {{expected a field or a method or '}', found the keyword 'let'}}
func f(1) {} // expected-error {{expected a name or ')', found '1'}}
func g() { else {} } // expected-error {{expected a statement or '}', found the keyword 'else'}}
func h() { for i 0..3 {} } // expected-error {{expected 'in', found '0'}}

// -----
def main() {} // expected-error {{expected a declaration, found 'def'}}

// -----
func main() // expected-error {{expected '->' or '{', found the end of the line}}
{
}
