// Saves a small, random GPT-2, and prints how it continues 3 1 4, working without the cache.
import "../../../examples/gpt2.tl"

func linear(inputs, outputs) { return Linear(normal([inputs, outputs]) / sqrt(inputs), zeros([outputs])) }
func norm() { return Norm(ones([128]), zeros([128])) }
func block() {
  return Block(norm(), Attention(linear(128, 384), linear(128, 128)), norm(), Mlp(linear(128, 64), linear(64, 128)))
}

func main() {
  let model = Gpt2(Table(0.1 * normal([50, 128])), Table(normal([16, 128])), list(block() for _ in 0..2), norm())
  save(args()[0], model)
  var tokens: i64[_] = [3, 1, 4]
  for _ in 0..8 {
    let next = argmax(model(tokens)[len(tokens) - 1])
    print(next)
    tokens = concat((tokens, [next]))
  }
}
