// Trains one model on several processes. Each takes a share of every batch, and they add up their gradients, so any
// number of them reaches the weights that one would, up to rounding.
//
//   mpirun -n 2 tfcc examples/data_parallel.tl -O [-- WEIGHTS.safetensors]
import nn

let STEPS = 300
let BATCH = 256

struct Net {
  hidden: Dense
  out: Dense

  func call(self, x) { return self.out(tanh(self.hidden(x)))[:, 0] }
}

// Rows `first..last` of a step's batch. Each depends on its key alone, so a replica makes only its own.
func examples(step, first, last) {
  let x = [normal([4], key: step * BATCH + row) for row in first..last]
  return (x, sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2)
}

func main() {
  let (id, count) = (replica_id(), replica_count())
  var net = Net(dense(4, 64), dense(64, 1))   // the same in every replica, since all start from the same seed
  var opt = sgd(net, rate: 0.05, momentum: 0.9)
  for step in 0..STEPS {
    let (x, y) = examples(step, BATCH * id / count, BATCH * (id + 1) / count)
    let (loss, gradient) = all_reduce(value_and_grad(|m| sum((m(x) - y) ** 2) / BATCH)(net))
    opt.step(&net, gradient)
    if id == 0 && (step + 1) % 100 == 0 { print(format("step {}: loss {:.3f}", step + 1, loss)) }
  }
  if id == 0 {
    print(format("sum of squared weights: {:.3f}", sum(flatten(net) ** 2)))
    if len(args()) > 0 { save(args()[0], net) }
  }
}
