// Optimisation never drops an assert, even in a comprehension whose result is unused, nor moves it across a print.
func checked(i) {
  assert(i < 5, "too large") // run error: large
  return i
}

func main() {
  print("before")
  let _unused = [checked(i) for i in 0..len(args()) + 9]
  print("after")
}
