// Sizes that are known are compared at compile time.
// RUN: tfcc %s -check -verify-diagnostics 

func main() {
  let (v, m, n) = (ones([3]), ones([2, 3]), len(args()))
  print([v, ones([2])]) // expected-error {{cannot stack f32[3] and f32[2]}}
  print(concat((m, transpose(m)))) // expected-error {{cannot join f32[2, 3] and f32[3, 2]}}
  print(m @ m) // expected-error {{cannot multiply f32[2, 3] by f32[2, 3], because their inner sizes differ}}
  print(v @ 2) // expected-error {{'@' needs vectors or matrices}}
  print(broadcast_to(m, [3])) // expected-error {{f32[2, 3] does not broadcast to f32[3]}}
  print(zeros(3)) // expected-error {{a shape must be a vector of integers}}
  print(zeros(arange(n))) // expected-error {{the length of a shape must be known at compile time}}
  print(zeros([-2])) // expected-error {{the size -2 is negative}}
  print(sum(m, axis: 2)) // expected-error {{axis 2 is out of range for f32[2, 3]}}
  print(sum(m, axis: [0, -2])) // expected-error {{axis 0 is named twice}}
  print(sum(m, axis: n)) // expected-error {{an axis must be known at compile time}}
  print(einsum("ij,jk", m, m)) // expected-error {{needs '->'}}
  print(einsum("ij,jk->ik", m)) // expected-error {{needs 2 operands, but got 1}}
  print(einsum("ijk->i", m)) // expected-error {{'ijk' does not name the 2 axes of f32[2, 3]}}
  print(einsum("ij,jk->ik", m, m)) // expected-error {{the letter 'j' of "ij,jk->ik" has different sizes}}
  print(einsum("ij->ik", m)) // expected-error {{the letter 'k' must be in an operand}}
  print(einsum("i+j->i", m)) // expected-error {{can hold only letters}}
  print(einsum("abcdefghi->", m)) // expected-error {{a tensor can have at most 8 axes}}
  print(einsum(format("{}->", "ij"), m)) // expected-error {{the formula of einsum must be known at compile time}}
  print(transpose(m, [0])) // expected-error {{the order names 1 of the axes of f32[2, 3], and must name all}}
  print(sum(m, axis: arange(len(args())))) // expected-error {{an axis must be known at compile time}}
  print(sum(m, keepdims: len(args()) > 0)) // expected-error {{'keepdims' must be known at compile time}}
}
