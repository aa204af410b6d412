// A training loop that prints only at its end makes as many transfers in 40 steps as in 4. Its loss, the norm that clips
// its gradient, and the totals, list and variable that keep them all stay on the device. So does a comprehension
// that reads a list, and so cannot be one kernel.
// RUN: tfcc %s -O -device=dxil -stats -- 4 2>&1 | grep 'stat transfers' > %t.few
// RUN: tfcc %s -O -device=dxil -stats -- 40 2>%t.stats | FileCheck %s
// RUN: grep 'stat transfers' %t.stats | diff %t.few - && grep -q 'stat live_bytes 0' %t.stats
// RUN: tfcc %s -- 40 | FileCheck %s
// CHECK: 1.102 1.085 1.118
import nn

var best = f32(100)

func main() {
  let steps = i64(args()[0])
  let x = sin(f32(reshape(arange(4 * 8 * 6), [4, 8, 6])))
  let labels = reshape(arange(4 * 8) % 3, [4, 8])
  let gains = list(ones([3]) for _ in args())
  var w = zeros([6, 3])
  var opt = adam(w, rate: 0.05)
  var total = f32(0)
  var losses = list(f32(0))
  for step in 0..steps {
    let logits = |w| [(x[step % 4, k] @ w) * gains[k % len(gains)] for k in 0..8]
    let (loss, g) = value_and_grad(|w| cross_entropy(logits(w), labels[step % 4]))(w)
    opt.step(&w, g * min(1, 0.1 / sqrt(sum(g * g))))
    total += loss
    best = min(best, loss)
    append(&losses, loss)
  }
  print(format("{:.3f} {:.3f} {:.3f}", total / f32(steps), best, losses[2]))
}
