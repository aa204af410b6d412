// A line end ends a statement, except in the places that the language lists.
// RUN: tfcc %s -emit-ast | FileCheck %s --match-full-lines

// CHECK: func f @checkpoint @derivative of g -> f32
@checkpoint
@derivative(of: g)

func f() ->
  f32 {
  // CHECK-NEXT: let after_operator: i64 = (? (+ 1 2) 3 4)
  let after_operator:
    i64 =
    1 + // a comment changes nothing

    2 ?
    3 :
    4
  // CHECK-NEXT: assign in_brackets += (- 1 (index x (+ 2 3)))
  in_brackets +=
    (1
     - x[2
         + 3])
  // CHECK-NEXT: for i in (.. 0 n)
  for i in 0..
    n {}
  // CHECK-NEXT: if before_else
  // CHECK-NEXT: else
  // CHECK-NEXT: (call g)
  if before_else {}

  else { g() }

  // Braces inside brackets make line ends count again.
  // CHECK-NEXT: (call g (closure
  // CHECK-NEXT: (call a)
  // CHECK-NEXT: (call b)) 1)
  g(|| {
    a()
    (b)()
  }
  , 1)

  // CHECK-NEXT: let x = y
  // CHECK-NEXT: assign (tuple a b) = c
  let x = y /* a comment that spans lines
  is a line end */ (a, b) = c
  // CHECK-NEXT: return
  // CHECK-NEXT: (call g)
  return
  g()
}
