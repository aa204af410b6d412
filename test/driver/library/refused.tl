// What C cannot pass is an error when a library is asked for.
// RUN: tfcc %s -emit-header -verify-diagnostics
struct Stack { layers: list[f32[2]] }
export func deep(s: Stack) {} // expected-error {{'s.layers' is list[f32[2]], which C cannot pass}}
export func edit(inout s: str) {} // expected-error {{'s' is an inout str}}
export func cell() -> variable[f32] { return variable(0) } // expected-error {{'result' is variable[f32]}}
