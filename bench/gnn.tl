// The gradient of three rounds of message passing over 50,000 random edges, with odd sizes.
import nn
import "bench.tl"

let NODES = 5003
let EDGES = 50_000
let WIDTH = 37

func energy(weights, features, from, to) {
  var h = features
  for w in weights {
    var messages = zeros_like(h)
    messages[to] += h[from]
    h = relu((h + 0.1 * messages) @ w)
  }
  return mean(h * h)
}

func main() {
  let (from, to) = (indices([EDGES], NODES, 1), indices([EDGES], NODES, 2))
  let features = noise([NODES, WIDTH], 3)
  var state = noise([3, WIDTH, WIDTH], 4) * 0.2
  var bench = start_bench()
  while bench.running() {
    let (loss, g) = value_and_grad(energy)(state, features, from, to)
    state -= 1e-2 * g
    bench.record(loss, g)
  }
  bench.finish(state)
}
