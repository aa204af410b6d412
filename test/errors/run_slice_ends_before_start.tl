// A slice that ends before it starts is an error.
func main() {
  let z = len(args())
  print(arange(9)[z + 5:z + 3]) // run error: 5 3
}
