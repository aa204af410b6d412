// The gradient through 100 steps of 1,000 masses on 4,000 springs, with respect to their stiffnesses.
import "bench.tl"

let MASSES = 1000
let SPRINGS = 4000

func spread(stiffness, start, a, b) {
  var x = start
  var v = zeros_like(start)
  for _ in 0..100 {
    let d = x[a] - x[b]
    let length = sqrt(sum(d * d, axis: 1, keepdims: true) + 1e-6)
    let pull = stiffness[:, newaxis] * (length - 0.5) * d / length
    var force = zeros_like(x)
    force[a] -= pull
    force[b] += pull
    v = 0.99 * v + 0.01 * force
    x += 0.01 * v
  }
  return sum(x * x)
}

func main() {
  let (a, b) = (indices([SPRINGS], MASSES, 1), indices([SPRINGS], MASSES, 2))
  let start = noise([MASSES, 3], 3)
  var state = 1 + 0.1 * noise([SPRINGS], 4)
  var bench = start_bench()
  while bench.running() {
    let (loss, g) = value_and_grad(spread)(state, start, a, b)
    state -= 1e-2 * g
    bench.record(loss, g)
  }
  bench.finish(state)
}
