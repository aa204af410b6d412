// A parameter or a size name hides a top-level or built-in name from the annotations after it.
let k = 3

struct Padded {
  inner: f32[size]
  outer: f32[size + 1]
}

export func counted(k: i64, x: f32[k]) -> f32 { return sum(x) }
export func longer(x: f32[size], y: f32[size + 1]) -> f32 { return sum(y) - sum(x) }
export func same_type(x: f64[n], y: x.dtype[n]) -> f64 { return sum(x * y) }
export func element(x: f64[n], i: n.dtype) -> f64 { return x[i] }

func main() {
  var all: list[Padded] = list()
  append(&all, Padded(ones([2]), ones([3])))
  print(k, counted(2, [1, 2]), longer([1], [2, 3]), same_type([2], [3]))
  print(grad(|p| sum(p.outer * p.outer))(all[0]).outer)
  save("pair.safetensors", (ones([1]), ones([2])))
  let pair: (f32[len], f32[len + 1]) = load("pair.safetensors")
  let pairs: list[(f32[size], f32[size + 1])] = list()
  print(pair, pairs, element([4, 5], 1))
}
