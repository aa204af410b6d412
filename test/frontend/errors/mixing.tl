// Element types mix only as the language says.
// RUN: tfcc %s -check -verify-diagnostics 

func main() {
  let (x, i, byte) = (f32([1, 2]), len(args()), u8(1))
  print(x + f64(1)) // expected-error {{cannot mix f32[2] and f64}}
  print([x[0], f16(1)]) // expected-error {{cannot mix f32 and f16}}
  print(byte + 256) // expected-error {{the constant 256 does not fit in u8}}
  print(i32([1, 1 << 40])) // expected-error {{does not fit in i32}}
  print(x ** (1 / 2)) // expected-error {{a division of integer constants rounds down to 0 before it meets a float}}
  let third = -(1 / 3)
  print(sqrt(third)) // expected-error {{rounds down}}
  print(x * (i / 2)) // expected-warning {{this division of integers rounds down before it meets a float}}
  print(x * (4 / 2)) // expected-warning {{rounds down}}
  print(x * f32(i / 2))
  print(x & 1) // expected-error {{this operator needs integers or bool, but got f32}}
  print(!i) // expected-error {{'!' needs bool, but got i64}}
  print(1 / 0) // expected-error {{by zero}}
  print(where(x, 1, 2)) // expected-error {{a condition must be of type bool}}
  if i { print(i) } // expected-error {{a condition must be a scalar bool, but got i64}}
  print(i > 0 && x > 0) // expected-error {{a condition must be a scalar bool, but got bool[2]}}
  print((1, 2) < (3, 4)) // expected-error {{cannot apply '<' to (i64, i64) and (i64, i64)}}
  print((x, x) + x) // expected-error {{only a scalar broadcasts over (f32[2], f32[2])}}
  print((x, x) * (x,)) // expected-error {{have different structures}}
  print("1" == 1) // expected-error {{cannot apply '==' to str and i64}}
  print((x, x) + ()) // expected-error {{() is not the tangent of (f32[2], f32[2])}}
}
