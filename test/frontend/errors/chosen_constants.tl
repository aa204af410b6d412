// Each constant that may be chosen at run time must fit the type that the choice meets.
// RUN: tfcc %s -check -verify-diagnostics
func main() {
  let c = len(args()) > 0
  let _a: u8 = c ? 300 : 1 // expected-error {{the constant 300 does not fit in u8}}
  let _b: u8 = c ? 1 : c ? 2 : -3 // expected-error {{the constant -3 does not fit in u8}}
  let _c: i32[2] = c ? [1, 300] : [1 << 40, 2] // expected-error {{the constant 1099511627776 does not fit in i32}}
  let _d: u8[2] = where([c, c], 1, 256) // expected-error {{the constant 256 does not fit in u8}}
  let _e: u8 = [256 for _ in 0..3][1] // expected-error {{the constant 256 does not fit in u8}}
  let _f: list[u8] = list(256 for _ in 0..3) // expected-error {{the constant 256 does not fit in u8}}
  print(c ? u8(1) : c ? 1 : 256) // expected-error {{the constant 256 does not fit in u8}}
  print(u8(c ? 1 : 256)) // expected-error {{the constant 256 does not fit in u8}}
  let _fits: (u8, i32, f16) = (c ? 0 : 255, c ? 300 : -1, c ? 1 << 40 : 1)
}
