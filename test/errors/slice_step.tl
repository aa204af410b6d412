// A slice's step is a positive constant.
func main() {
  print(arange(9)[::-1]) // compile error: step
}
