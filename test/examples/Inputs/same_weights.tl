// Fails unless two models of data_parallel.tl agree up to rounding.
import "../../../examples/data_parallel.tl"
import nn

func weights(path) {
  var net = Net(dense(4, 64), dense(64, 1))
  load_into(&net, path)
  return flatten(net)
}

func main() { assert(max(abs(weights(args()[0]) - weights(args()[1]))) < 1e-4) }
