// A row that is too long for its comprehension is not written there.
func main() {
  let n = len(args()) + 2000
  print([arange(i * n) for i in 0..100]) // run error: different sizes
}
