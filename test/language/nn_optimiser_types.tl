// An optimiser's settings are f64 for an f64 model and else f32; it serves 16-bit and mixed models, and can be saved.
import nn

func trained(start, make) {
  var model = start
  var opt = make(model)
  for i in 0..2 { opt.step(&model, map_leaves(|x| 0 * x + [0, 1], model)) }
  print(model, opt.rate.dtype == f64)
}

func main() {
  trained(f16([1, 1]), |m| adam(m, rate: 0.25))
  trained(bf16([1, 1]), |m| sgd(m, rate: 0.25, momentum: 0.5))
  trained(list(f64([1, 1])), |m| sgd(m, rate: 1))
  trained((f64([1, 1]), 7), |m| adam(m, rate: f32(0.25)))
  trained((f32([1, 1]), f64([1, 1])), |m| adam(m, rate: 0.25, weight_decay: 1))
  print("exact", sgd(f64(0), rate: 0.1).rate == 0.1, adam(f64(0)).rate == 1e-3)

  var wide = f64([1, 1])
  var plain = sgd(wide, rate: 1)
  plain.step(&wide, [0.1, 0.5])
  print("a constant gradient", wide == [1 - 0.1, 0.5])

  var x = f32([1, 2])
  var opt = adam(x, rate: 0.5)
  opt.step(&x, x)
  save("adam.safetensors", opt)
  var (y, resumed) = (x, adam(x))
  load_into(&resumed, "adam.safetensors")
  opt.step(&x, x)
  resumed.step(&y, y)
  print("resumed", all(abs(x - y) < 1e-6))

  print("d rate", grad(|rate| {
    var w = f32(3)
    var inner = sgd(w, rate: rate, momentum: 0.5)
    for i in 0..2 { inner.step(&w, f32(1)) }
    return w
  })(f32(0.1)))
}
