// nn takes constants, integers, run-time options and scalars, and its makers are Glorot-uniform with zero biases.
import nn

func main() {
  let z = len(args())
  print("constants", relu(-1.5), relu([-1, 2]), softplus(0), silu(0), gelu(0), softmax([1, 1]), hardmax([1, 3, 3]))
  print("integers", softmax(arange(z + 1)), log_softmax(u8([7, 7])), relu(i32([-1, 2])), cross_entropy([[0, 0]], [1]))
  let x = f32([[0], [1]]) + z
  print("run-time options", gelu(x, approximate: z == 0), attention(x, x, x, causal: z == 0))
  print("shared keys", attention([x, x], x, x).shape, "scalar gain", layer_norm(f32([0, 2]), 2, 1))
  for dtype in (f16, bf16, f64) {
    let v = dtype(x[:, 0])
    var kept = true
    for y in (relu(v), silu(v), softplus(v), gelu(v), softmax(v), log_softmax(v), hardmax(v), layer_norm(v, v, v),
              dropout(v, f32(0.5)), cross_entropy(v, 0), attention([v], [v], [v])) {
      kept = kept && y.dtype == dtype
    }
    print("keeps the type", kept)
  }
  let layer = dense(z + 200, 100)
  let filter = conv(5, 20, 40)
  print("dense", abs(max(abs(layer.w)) - sqrt(6.0 / 300)) < 1e-3, abs(mean(layer.w)) < 3e-3, all(layer.b == 0))
  print("conv", abs(max(abs(filter.w)) - sqrt(6.0 / 1500)) < 1e-3, abs(mean(filter.w)) < 2e-3, all(filter.b == 0))
}
