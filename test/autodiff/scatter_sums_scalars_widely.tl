// A comprehension that gathers has a sequential reverse. A scalar's share of it does not stall at 2048 in f16.
// tolerance: 0 0
func main() {
  let n = 4096 + len(args())
  let idx = arange(n) * 7 % n
  let x = ones([n], dtype: f16)
  let (dx, dk) = grad(|(v, k)| sum([k * v[idx[i]] for i in 0..n]))((x, f16(1)))
  print(f32(dk), f32(sum(dx)))
}
