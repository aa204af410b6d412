// map_leaves may change a shape or a float type, and values without floats have the tangent ().
struct Layer { w: T[n], name: str, count = 0 }
struct Outer { layer: Layer, sizes: (i64, i64) }

func main() {
  let outer = Outer(Layer(f32([1, 2]), "first"), (1, 2))
  print(tangent(outer), tangent(tangent(outer)))
  print(map_leaves(|x| sum(x), outer), map_leaves(|x| f64(x), outer).layer.w.dtype == f64)
  print(map_leaves(|x| concat((x, x)), list(f32([1]), f32([2, 3]))))
  print(Layer.Tangent(w: [0.5, 1]), tangent("text"), tangent(true))
  let t = (f32([-2, 0.5]), list(f32(3)))
  print(sign(t), clamp(t, -1, 1), min(t, 0), floor(t), 2 ** t)
}
