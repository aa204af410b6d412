// A parameter or a size name hides a top-level or built-in name from the annotations after it.
let k = 3

struct Padded {
  inner: f32[size]
  outer: f32[size + 1]
}

export func counted(k: i64, x: f32[k]) -> f32 { return sum(x) }
export func longer(x: f32[size], y: f32[size + 1]) -> f32 { return sum(y) - sum(x) }
export func same_type(x: f64[n], y: x.dtype[n]) -> f64 { return sum(x * y) }

func main() {
  var all: list[Padded] = list()
  append(&all, Padded(ones([2]), ones([3])))
  print(k, counted(2, [1, 2]), longer([1], [2, 3]), same_type([2], [3]))
  print(grad(|p| sum(p.outer * p.outer))(all[0]).outer)
}
