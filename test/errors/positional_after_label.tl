// Positional arguments come first.
func f(a, b) { return a + b }

func main() { print(f(b: 1, 2)) } // compile error:
