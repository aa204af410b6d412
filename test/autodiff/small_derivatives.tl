// The derivative for a class that is almost certain, or for one of very many ties, is small but not 0.
// tolerance: 1e-2 0
import nn

func main() {
  let x = [20.0, 0]
  print(grad(|t| softmax(t)[0])(x), grad(|t| log_softmax(t)[0])(x), grad(|t| cross_entropy(t, 0))(x))
  let ties = zeros([70000], dtype: f16)
  print(grad(max)(ties)[0], jvp(max, ties, ties + 1)[1])
}
