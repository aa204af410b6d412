// Random numbers keep their ranges in every type, and are uniform in pairs across elements, keys and seeds.
// Pearson's statistic for 16 by 16 cells has the mean 255 and the deviation 22.6.
func independent(a, b) {
  var counts = zeros([16, 16])
  counts[i64(a * 16), i64(b * 16)] += 1
  let expected = f32(len(a)) / 256
  return abs(sum((counts - expected) ** 2) / expected - 255) < 100
}

func main() {
  let n = len(args()) + 20_000
  for dtype in (f16, bf16, f32, f64) {
    let (u, g) = (uniform([n], dtype: dtype), normal([n], dtype: dtype))
    print(u.dtype == dtype, min(u) >= 0, max(u) < 1, abs(mean(u) - 0.5) < 0.02, abs(variance(g) - 1) < 0.06)
  }
  let u = uniform([n], key: 0)
  print("elements", independent(u[1:], u[:-1]), independent(u[256:], u[:-256]), independent(u, u * 65_536 % 1))
  print("keys", independent(u, uniform([n], key: 1)), independent(u, uniform([n], key: 1 << 32)),
        independent(u, uniform([n], key: i32(-1))))
  let firsts = [uniform([2], key: k) for k in 0..n]
  print("first elements", independent(firsts[1:, 0], firsts[:-1, 0]), independent(firsts[:, 0], firsts[:, 1]))
  seed(1)
  let (a, b) = (uniform([n]), uniform([n]))
  seed(u8(2))
  let c = uniform([n])
  print("seeds", independent(a, c), independent(b, c), independent(a, uniform([n], key: 1)))
  let wide = uniform([n], dtype: f64)
  print("f64 fills its digits", independent(wide, wide * (1 << 48) % 1))
  let huge = randint(-(3 << 61), 3 << 61, [n])
  print("a range beyond i64", min(huge) >= -(3 << 61), max(huge) < 3 << 61, abs(mean(huge > 0) - 0.5) < 0.02)
  print("one value", randint(5, 6, [2]), permutation(1))
  let orders = [permutation(3, key: k) @ [9, 3, 1] for k in 0..6000]
  print("every order", all(abs(sum(orders[:, newaxis] == [5, 7, 11, 15, 19, 21], axis: 0) - 1000) < 130))
}
