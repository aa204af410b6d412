// A list's slice has no step.
func main() {
  print(list(1, 2, 3)[::2]) // compile error: step
}
