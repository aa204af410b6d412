// What -emit-ir prints reads back and prints the same, with functions that call each other, and with debug variables
// that share a name.
// RUN: tfcc %s -O -g -emit-ir -o %t.tir
// RUN: tfcc %t.tir -O -g -emit-ir | diff - %t.tir
func is_even(n: i64) -> bool { return n == 0 || is_odd(n - 1) }
func is_odd(n: i64) -> bool { return n != 0 && is_even(n - 1) }
func twice(x) { return x + x }

func main() {
  let n = len(args())
  print(is_even(n), is_odd(n), twice(n), grad(|x| sum(twice(x)))(ones([n])))
}
