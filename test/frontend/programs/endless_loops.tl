// A function that ends in `while true` needs no return after it, and a range may run to the end of i64.
func forever(x) -> i64 {
  while true { print(x) }
}

func main() {
  let z = len(args())
  if z > 0 { print(forever(1)) }
  for i in z - 5..9_223_372_036_854_775_807 {
    print("first", i)
    break
  }
  for i in 9_223_372_036_854_775_807..z - 5 { print("wrong", i) }
}
