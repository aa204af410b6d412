// The pullback of a contraction to a scalar scales the other operand, transposed as the letters say.
func main() {
  let m = f64([[1, 2, 3], [4, 5, 6]]) + len(args())
  print(grad(|x| (x @ m[0]) ** 2)(m[0]))
  print(grad(|(a, b)| einsum("ij,ji->", a, b) ** 2 / 182)((m, transpose(m))))
}
