// A list keeps its length even when its elements hold nothing, and a long one prints whole.
func main() {
  var units: list[()] = list()
  append(&units, ())
  print(units, len(units), tangent(list(1, 2)), tangent(list(list(1), list(2, 3))))
  print(grad(|(x, ks)| x * ks[1])((f32(1), list(5, 6, 7))))
  for n in 0..6 { print(list(i for i in 0..n)) }
}
