// Sums of narrow types neither wrap, overflow nor stall, and a long cumsum stays accurate.
import nn
import linalg

func main() {
  let z = len(args())
  let bytes = full([z + 3], u8(200))
  print("u8", cumsum(bytes), mean(bytes), variance(u8([0, 255])), avg_pool2d(full([1, 2, 2, 1], bytes[0]), 2))
  print("bool", cumsum(bytes > 0), variance([true, false]), logsumexp([0, 0]))
  print("i64", mean(full([z + 4], 1 << 62)), variance([1, 2, 3] + (1 << 40) + z))
  let halves = full([z + 4096], f16(1000))
  print("f16", mean(halves), variance(halves * f16(arange(4096) % 2) / 4), logsumexp(halves), f32(norm(halves)))
  print("f16 cumsum", cumsum(halves / 1000)[-1], f32(cumsum(ones([z + 1024], dtype: bf16))[-1]))
  print("f16 prod", prod(f16([1000, 1000, 0.0009765625]) + z))
  print("f16 pool", avg_pool2d(full([1, 16, 16, 1], halves[0]), 16))
  let many = zeros([z + 131_072], dtype: f16)
  print("f16 softmax", f32(softmax(many)[0]) * 131_072, log_softmax(many)[0], cross_entropy(many, 3))
  print("f16 layer_norm", layer_norm(f16([-1000, 1000]) + z, f16([1, 1]), f16([0, 0])))
  print("f16 attention", attention(halves[newaxis, :4], reshape(halves[:8], [2, 4]), f16([[1], [3]])))
  print("d mean", f32(grad(|x| mean(x))(many)[0]) * 131_072)
  print("long cumsum", cumsum(full([z + 3_000_000], 0.1))[-1])
}
