// A struct that is loaded keeps to the sizes that its fields share.
struct Pair {
  a: f32[n]
  b: f32[n]
}

struct Loose {
  a
  b
}

func main() {
  save("pair.safetensors", Loose(ones([5]), ones([2])))
  let pair: Pair = load("pair.safetensors") // run error: 5 2
  print(pair)
}
