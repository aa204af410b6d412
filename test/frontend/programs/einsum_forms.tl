// einsum takes diagonals, "..." and a size that is known to be 1, as NumPy's does.
func main() {
  let t = reshape(arange(8), [2, 2, 2]) + len(args())
  print(einsum("iji->ij", t), einsum("iii->", t), einsum("...j,j->...", t, [1, 10]))
  print(einsum("ij,ij->i", t[0], t[1, :1]), einsum(",i->i", 2, t[1, 1]))
}
