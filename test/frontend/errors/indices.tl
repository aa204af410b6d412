// A subscript must suit what it indexes.
// RUN: tfcc %s -check -verify-diagnostics 

func main() {
  let (v, t, pair, xs, n) = (ones([3]), ones([2, 2, 2]), (1, 2), list(1, 2), len(args()))
  print(v[3]) // expected-error {{index 3 is out of range for size 3}}
  print(v[[0, -4]]) // expected-error {{index -4 is out of range for size 3}}
  print(v[len(v) - 4]) // expected-error {{index -1 is out of range}}
  print(v[1:5]) // expected-error {{the slice 1:5 is out of range for size 3}}
  print(v[2:1]) // expected-error {{ends before it starts}}
  print(v[::-1]) // expected-error {{the step of a slice must be positive}}
  print(v[::n]) // expected-error {{the step of a slice must be known at compile time}}
  print(v[0.5:]) // expected-error {{a bound of a slice must be an integer}}
  print(v[v > 0]) // expected-error {{an index must be an integer or a tensor of them, but got bool[3]}}
  print(v[0, 0]) // expected-error {{too many indices: 2 for f32[3]}}
  print(t[..., 0, ...]) // expected-error {{only one '...'}}
  print(t[[0], :, [1]]) // expected-error {{index tensors must stand side by side}}
  print(pair[2]) // expected-error {{index 2 is out of range for (i64, i64)}}
  print(pair[n]) // expected-error {{the index of a tuple must be known at compile time}}
  print(xs[0, 0]) // expected-error {{list[i64] takes one integer as its index}}
  print(xs[::2]) // expected-error {{a slice of a list has no step}}
  print("text"[0]) // expected-error {{str cannot be indexed}}
}
