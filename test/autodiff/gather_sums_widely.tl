// The pullback of a 16-bit gather adds repeated elements in f32, so it stalls neither at 2048 in f16 nor at 256 in bf16.
// tolerance: 0 0
func main() {
  let idx = arange(8192 + len(args())) % 2
  for dtype in (f16, bf16) {
    print(f32(grad(|x| sum(f32(x[idx])))(ones([3], dtype: dtype))))
    let weigh = |x| sum(f32(x[:, 1, reshape(idx, [2, 4096]), 2 * idx[:4096]]) * [1, 2][:, newaxis, newaxis])
    print(f32(grad(weigh)(ones([2, 2, 2, 3], dtype: dtype))[:, 1]))
    print(f32(grad(|table| sum(f32(table[idx]) * [1, -2]))(ones([3, 2], dtype: dtype))))
  }
}
