// The gradient of a hidden Markov model's log-likelihood, by the forward algorithm on small matrices.
import nn
import "bench.tl"

let STATES = 45
let SYMBOLS = 30

func surprise(model, symbols) {
  let (moves, emissions) = (log_softmax(model[0]), log_softmax(model[1]))
  var alpha = zeros([STATES])
  for s in symbols { alpha = logsumexp(alpha[:, newaxis] + moves, axis: 0) + emissions[:, s] }
  return -logsumexp(alpha)
}

func main() {
  let symbols = indices([1000], SYMBOLS, 1)
  var state = (noise([STATES, STATES], 2), noise([STATES, SYMBOLS], 3))
  var bench = start_bench()
  while bench.running() {
    let (loss, g) = value_and_grad(surprise)(state, symbols)
    state -= 1e-2 * g
    bench.record(loss, g)
  }
  bench.finish(state)
}
