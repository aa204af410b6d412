// Recursion may go far deeper than a usual stack of 8 MB allows.
func depth(n: i64) -> i64 { return n == 0 ? 0 : (depth(n - 1) * 3 + 1) % 1000003 }

func main() { print(depth(300000 + len(args()))) }
