// Each lane gets its own `i / 64`, wherever a chunk of the map starts.
func main() {
  let zero = f32(randint(0, 1, [100001], key: 1))
  let w = f32(randint(0, 9, [1563], key: 2))
  var wanted = 0
  for i in 0..100001 { wanted += i64(w[i / 64]) }
  print(i64(sum([exp(zero[i]) * w[i / 64] for i in 0..100001])) - wanted)
}
