// Each mistake is reported once, and what depends on it is not reported.
// RUN: tfcc %s -check -verify-diagnostics 

func broken(x) { return x + "text" } // expected-error {{cannot apply '+' to f32 and str}}

let table: f32[rows] = missing // expected-error {{unknown name 'missing'}}
var total = zeros([rows]) + table

let _extent: (T[size], list[f32[_]]) = absent // expected-error {{unknown name 'absent'}}
export func other(x: f32[_]) -> f32 { return x + "" } // expected-error {{cannot apply '+' to f32[_] and str}}

func main() {
  print(zeros([size]))
  print(T(1))
  total[rows] = 1
  let a: f32[n] = nothing // expected-error {{unknown name 'nothing'}}
  var (b, c) = (a + 1, n)
  b[0] = c
  print(broken(f32(1)) + 1)
  print(broken(f32(2)) * 2)
  for i in 0..3 {
    print(i + true + "") // expected-error {{cannot apply '+' to i64 and str}}
    print(i.size) // expected-error {{i64 has no field 'size'}}
  }
}
