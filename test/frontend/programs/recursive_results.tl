// A recursive function may give a generic struct or a list, and knows nothing of its first call's values.
struct Pair { x: T, y: T }

func fibonacci(p: Pair, n: i64) -> Pair { return n == 0 ? p : fibonacci(Pair(p.y, p.x + p.y), n - 1) }

func ramps(n: i64) -> list[f64[_]] {
  if n == 0 { return list() }
  var shorter = ramps(n - 1)
  append(&shorter, ones([n], dtype: f64))
  return shorter
}

func last(x: i64[n]) -> i64 {
  if n > 1 { return last(x[1:]) }
  return len(args()) > 0 ? x[5] : x[0]
}

func main() { print(fibonacci(Pair(f32(1), 1), 5), ramps(2), last([7, 8, 9])) }
