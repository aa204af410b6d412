// A division by zero is an error even where the product that uses it is known without it.
func main() {
  let k = 5 + len(args())
  print((k / 0 + 1) * 0) // run error: division zero
}
