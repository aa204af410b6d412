// A comprehension that gathers has a sequential reverse. A scalar's share of it does not stall at 2048 in f16.
// tolerance: 0 0
func gathered(v: f16[n], k: f16, idx: i64[n], depth: i64) -> f16 {
  return depth > 0 ? gathered(v, k, idx, depth - 1) : sum([k * v[idx[i]] for i in 0..n])
}

func main() {
  let n = 4096 + len(args())
  let idx = arange(n) * 7 % n
  let x = ones([n], dtype: f16)
  let (dx, dk) = grad(|(v, k)| sum([k * v[idx[i]] for i in 0..n]))((x, f16(1)))
  print(f32(dk), f32(sum(dx)))
  print(f32(grad(|(v, k)| gathered(v, k, idx, 1))((x, f16(1)))[1]))
}
