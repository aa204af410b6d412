// A malformed token gets one error, which says what is wrong with it.
// RUN: tfcc %s -emit-ast -verify-diagnostics

let a = 9223372036854775808 // expected-error {{the integer 9223372036854775808 does not fit in i64}}
let b = 1 - 9223372036854775808 // expected-error {{does not fit in i64}}
let c = -9223372036854775809 // expected-error {{does not fit in i64}}
let d = 0xffff_ffff_ffff_ffff_f // expected-error {{does not fit in i64}}
let e = 1e999 // expected-error {{the number 1e999 does not fit in f64}}
let f = 12abc // expected-error {{'12abc' is not a number}}
let g = 0xfg // expected-error {{'0xfg' is not a number}}
let h = 1.5f // expected-error {{'1.5f' is not a number}}
let i = "a\qb" // expected-error {{unknown escape}}
let j = 'abc' // expected-error {{unexpected single quote}}
let k = $ // expected-error {{unexpected character '$'}}
# note // expected-error {{a comment starts with '//'}}
// expected-error@below {{this string has no closing '"'}}
let l = "abc
// expected-error@below {{this comment has no closing '*/'}}
/* abc
