// Defaults see only top-level names.
func f(a, b = a) { return a + b } // compile error: a

func main() { print(f(1)) }
