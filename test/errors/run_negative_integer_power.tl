// An integer to a negative power is an error.
func main() {
  print(2 ** (len(args()) - 1)) // run error:
}
