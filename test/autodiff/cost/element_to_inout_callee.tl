// A function that is not inlined updates a tensor of a list at the cost of one element. Both modes agree.
// tolerance: 1e-9 0
func advance(inout track: f64[n], i: i64, x: f64, depth: i64) -> () {
  if depth > 0 { advance(&track, i, x, depth - 1) } else { track[i] = 0.5 * track[i - 1] + x * track[i] }
}

func f(x, n) {
  var tracks = list(ones([n], dtype: f64) for k in 0..3)
  for i in 1..n { advance(&tracks[i % 3], i, x, i % 2) }
  return sum(tracks[0] * tracks[1])
}

func main() {
  let n = 600000 + len(args())
  print(grad(f)(f64(1), n) / jvp(|x| f(x, n), f64(1), f64(1))[1])
}
