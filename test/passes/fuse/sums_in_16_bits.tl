// A 16-bit sum is made in f32 even where -O would cut it into blocks, whose own sums would overflow.
func main() {
  let signs = [f16(i < 2048 ? 100.0 : -100.0) for i in 0..4096, _ in 0..8]
  print(einsum("ij,ik->jk", signs, full([4096, 8], f16(11 + len(args()))))[0, :2])
  let w = full([128, 8], f16(0.125 + len(args())))
  print(sum([sum(w @ row) for row in signs]))
}
