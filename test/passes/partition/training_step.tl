// RUN: tfcc %s -O -check -Rtransfers -verify-diagnostics
// A steady training step copies nothing but what it prints: the data is sent once, and the model, the optimiser's state
// and the running loss stay on the device.
import nn

func main() {
  let images: f32[8, 32, 64] = load("images.npy")
  let labels: i64[8, 32] = load("labels.npy")
  var net = dense(64, 10)
  var opt = adam(net)
  var total: f32 = 0
  for step in 0..1000 {
    let x = images[step % 8] // expected-remark {{f32[8, 32, 64] is copied from the host to device 0 for 'extract', which runs there, once, before the loop on line 12}}
    let y = labels[step % 8] // expected-remark {{once, before the loop on line 12}}
    let (loss, g) = value_and_grad(|m| cross_entropy(m(x), y))(net)
    opt.step(&net, g)
    total += loss
    if step % 100 == 0 { print(total) } // expected-remark {{f32 is copied from device 0 to the host to show it as text}}
  }
}
