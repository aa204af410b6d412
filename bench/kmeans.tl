// The gradient of the k-means cost of 20,000 points in 13 dimensions, written with broadcasts.
import "bench.tl"

func cost(centres, points) { return mean(min(sum((points[:, newaxis] - centres) ** 2, axis: -1), axis: 1)) }

func main() {
  let points = noise([20_000, 13], 1)
  var state = noise([50, 13], 2)
  var bench = start_bench()
  while bench.running() {
    let (loss, g) = value_and_grad(cost)(state, points)
    state -= 1e-1 * g
    bench.record(loss, g)
  }
  bench.finish(state)
}
