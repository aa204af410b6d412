// range stands in a for only.
func main() {
  print(range(0, 3, 1)) // compile error: range
}
