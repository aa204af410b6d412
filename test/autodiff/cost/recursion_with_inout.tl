// A recursive function updates and reads single elements at linear cost. Both modes agree.
// tolerance: 1e-9 0
func fill(inout p: f64[n], x: f64, lo: i64, hi: i64) -> () {
  if hi - lo == 1 { p[lo] = p[lo] * p[lo - 1] + x; return }
  fill(&p, x, lo, (lo + hi) / 2)
  fill(&p, x, (lo + hi) / 2, hi)
}
func total(p: f64[n], lo: i64, hi: i64) -> f64 { return hi - lo == 1 ? p[lo] * p[lo] : total(p, lo, (lo + hi) / 2) + total(p, (lo + hi) / 2, hi) }
func f(x, n) { var p = ones([n], dtype: f64); fill(&p, x, 1, n); return total(p, 0, n) / n / n / n }

func main() {
  let n = 150000 + len(args())
  let (_, reverse) = value_and_grad(f)(f64(1), n)
  print(reverse / jvp(|x| f(x, n), f64(1), f64(1))[1])
}
